/** A statement, or the head of a block with the statements in it. Decorators are part of what they decorate. */
export interface Statement {
  text: string;
  block?: Statement[];
}

export interface Syntax {
  /** Matches each comment, as the group `comment`, and each string. It has the flag `g`. */
  literals: RegExp;
  blocks: 'braces' | 'indentation';
  /** The end of a line may end a statement. */
  endsAtNewline?: boolean;
}

const DEEPEST = 200;
/** A brace after one of these opens a function, even among a call's arguments. */
const OPENS_FUNCTION = /(\bfunc ?\([^{}]*|->|\|)\s*$/;

/** Drops comments, and makes each string one word, so that nothing in either is taken for code. */
function mask(text: string, { literals }: Syntax): string {
  let masked = '';
  let at = 0;
  for (const { 0: literal, index, groups } of text.matchAll(literals)) {
    masked += text.slice(at, index);
    masked +=
      groups?.comment === undefined
        ? `"_${literal.replace(/[^\p{L}\d]+/gu, '_').replace(/^_|_$/g, '')}"`
        : ' ';
    at = index + literal.length;
  }
  return masked + text.slice(at);
}

/** The same for any layout of the same code. */
export function tidy(code: string): string {
  return code
    .replace(/\s+/g, ' ')
    .replace(/ (?![\w"@])|(?<![\w")\]]) /g, '')
    .replace(/,(?=[)\]}])/g, '');
}

/** Undefined if its brackets do not pair up. */
export function outline(text: string, syntax: Syntax): Statement[] | undefined {
  const code = mask(text.replace(/\r\n?/g, '\n'), syntax);
  const statements = syntax.blocks === 'braces' ? byBraces(code, syntax) : byIndentation(code);
  return statements && joinDecorators(statements);
}

function byBraces(code: string, { endsAtNewline }: Syntax): Statement[] | undefined {
  const outer: { block: Statement[]; depth: number }[] = [];
  let block: Statement[] = [];
  let depth = 0;
  let start = 0;
  const take = (end: number) => {
    const text = tidy(code.slice(start, end));
    start = end + 1;
    return text;
  };
  const finish = (end: number) => {
    const text = take(end);
    if (/[^,)]/.test(text)) block.push({ text });
  };
  // After a function among a call's arguments, the rest of the call is a statement of its own.
  for (const { 0: mark, index } of code.matchAll(/[{}()[\];\n]/g)) {
    const last = () => code.slice(Math.max(start, index - 300), index);
    if (mark === '{' && (depth === 0 || OPENS_FUNCTION.test(last()))) {
      const inner: Statement[] = [];
      block.push({ text: take(index).replace(/^,/, ''), block: inner });
      if (outer.push({ block, depth }) > DEEPEST) return undefined;
      [block, depth] = [inner, 0];
    } else if (mark === '}' && depth === 0) {
      finish(index);
      const parent = outer.pop();
      if (!parent) return undefined;
      ({ block, depth } = parent);
    } else if ('{(['.includes(mark)) depth++;
    else if ('})]'.includes(mark)) depth--;
    else if (
      depth === 0 &&
      (mark === ';'
        ? !(endsAtNewline && /^\s*(if|for|switch|else)\b/.test(last()))
        : endsAtNewline && !/[,.=&|]\s*$/.test(last()))
    )
      finish(index);
    if (depth < 0) return undefined;
  }
  finish(code.length);
  return outer.length === 0 && depth === 0 ? block : undefined;
}

function byIndentation(code: string): Statement[] | undefined {
  const top: Statement[] = [];
  const open: { indent: number; block: Statement[] }[] = [];
  let pending = '';
  let depth = 0;
  for (const line of code.replaceAll('\\\n', ' ').split('\n')) {
    pending += `${line} `;
    depth += line.replace(/[^([{]/g, '').length - line.replace(/[^)\]}]/g, '').length;
    if (depth > 0) continue;
    const [indent, text] = [pending.search(/\S/), tidy(pending)];
    pending = '';
    if (depth < 0 || open.length > DEEPEST) return undefined;
    if (!text) continue;
    while (indent <= (open.at(-1)?.indent ?? -1)) open.pop();
    const [, head, rest] =
      /^((?:async )?def \w+\(.*?\)(?:->[^:]+)?|(?:if|else|class)\b[^:]*):(.+)$/.exec(text) ?? [];
    const statement: Statement = text.endsWith(':')
      ? { text: text.slice(0, -1), block: [] }
      : head && rest && !rest.startsWith('=')
        ? { text: head, block: [{ text: rest }] }
        : { text };
    (open.at(-1)?.block ?? top).push(statement);
    if (statement.block) open.push({ indent, block: statement.block });
  }
  return depth === 0 ? top : undefined;
}

function joinDecorators(statements: Statement[]): Statement[] {
  let decorators = '';
  return statements.flatMap(({ text, block }) => {
    if (!block && text.startsWith('@') && !/\b(fun|va[lr]) /.test(text)) {
      decorators += `${text} `;
      return [];
    }
    const joined = { text: decorators + text, block: block && joinDecorators(block) };
    decorators = '';
    return joined;
  });
}

export function codeOf({ text, block }: Statement): string {
  return block ? `${text}{${block.map(codeOf).join(';')}}` : text;
}

/** Every statement, each before those in it. */
export function everyStatement(statements: Statement[]): Statement[] {
  return statements.flatMap((statement) => [statement, ...everyStatement(statement.block ?? [])]);
}

/** The items of the list whose opening bracket is at `start`. */
export function itemsAt(code: string, start: number): string[] {
  const found: string[] = [];
  for (let at = start, from = start + 1, depth = 0; at < code.length; at++) {
    const mark = code.charAt(at);
    if ('([{'.includes(mark)) depth++;
    else if (')]}'.includes(mark)) depth--;
    if (depth === 0 || (depth === 1 && mark === ',')) {
      found.push(code.slice(from, at));
      from = at + 1;
    }
    if (depth === 0) break;
  }
  return found.filter(Boolean);
}
