export interface Word {
  /** As it was written. */
  raw: string;
  /** Without its quotes. Nothing is expanded. */
  text: string;
}

/** One command of a list. */
export interface Statement {
  raw: string;
  /** `&&`, or a line's end. */
  joint: string;
  /** The words of its first simple command, without redirections. None for a loop, a condition or a group. */
  words: Word[];
  /** The redirections and the pipeline that follow those words. */
  tail: string;
  /** For `( … )` and `{ … }`. */
  inner?: Statement[];
}

const TOKEN =
  /[ \t]+|#.*|&&|\|\||\d?[<>]+&?[\d-]?|&>>?|[;&|()\n]|(?:\\[^]|"(?:\\[^]|\$\([^()]*\)|\$(?!\()|[^"\\$])*"|'[^']*'|`[^`]*`|\$\{[^}]*\}|\$\((?:[^()]|\([^()]*\))*\)|[^\s;&|()<>`"'\\])+/y;
const REDIRECTION = /^(\d?[<>]|&>)/;
const OPENS = /^(\(|\{|if|for|while|until)$/;
const CLOSES = /^(\)|\}|fi|done)$/;
const BEFORE_COMMAND = /^(&&|\|\||[;&|(){\n!]|then|else|elif|do|if|while|until)$/;
const LONGEST_SCRIPT = 20_000;
const DEEPEST = 20;

/** Splits a script into its commands. Undefined for one that it cannot be sure to split rightly. */
export function parseScript(script: string): Statement[] | undefined {
  const source = script.replace(/\\\r?\n/g, ' ').replaceAll('\r\n', '\n');
  if (source.length > LONGEST_SCRIPT) return undefined;
  const tokens: string[] = [];
  for (let at = 0; at < source.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(source)?.[0];
    if (token === undefined || token.startsWith('<<')) return undefined;
    if (!token.startsWith('#')) tokens.push(token);
  }
  return split(tokens);
}

function split(tokens: string[]): Statement[] | undefined {
  const statements: Statement[] = [];
  let own: string[] = [];
  let [depth, closedAt, previous] = [0, -1, '\n'];
  for (const token of [...tokens, '\n']) {
    const isBlank = /^[ \t]/.test(token);
    const startsCommand = BEFORE_COMMAND.test(previous);
    if (own.length === 0 && (isBlank || token === '\n')) continue;
    if (startsCommand && token === 'case') return undefined;
    if (depth === 0 && (/^(&&|;|&)$/.test(token) || (token === '\n' && !/^\|\|?$/.test(previous)))) {
      statements.push(toStatement(own, token, closedAt));
      [own, closedAt] = [[], -1];
    } else {
      if (OPENS.test(token) && (startsCommand || token === '(')) depth++;
      if (CLOSES.test(token) && (startsCommand || token === ')') && --depth === 0 && closedAt === -1)
        closedAt = own.length;
      if (depth < 0 || depth > DEEPEST) return undefined;
      own.push(token);
    }
    if (!isBlank) previous = token;
  }
  return depth === 0 && own.length === 0 ? statements : undefined;
}

function toStatement(tokens: string[], end: string, closedAt: number): Statement {
  const whole = { raw: tokens.join('').trim(), joint: end === '&&' ? ' && ' : end === '&' ? ' &\n' : '\n' };
  const [first = ''] = tokens;
  if (first === '(' || first === '{')
    return { ...whole, words: [], tail: '', inner: split(tokens.slice(1, closedAt)) };
  if (closedAt !== -1 && !tokens.includes('||')) return { ...whole, words: [], tail: '' };
  // What follows `||` only handles a failure.
  const tried = tokens.includes('||') ? tokens.slice(0, tokens.indexOf('||')) : tokens;
  const at = tried.findIndex((token) => token === '|' || REDIRECTION.test(token));
  const words = (at === -1 ? tried : tried.slice(0, at)).filter((token) => token.trim() !== '');
  return {
    ...whole,
    words: OPENS.test(first) ? [] : words.map(toWord),
    tail: at === -1 ? '' : ` ${tried.slice(at).join('')}`,
  };
}

function toWord(raw: string): Word {
  return { raw, text: raw.replace(/"((?:\\[^]|[^"\\])*)"|'([^']*)'|\\([^])/g, '$1$2$3') };
}

export const written = (words: Word[]) => words.map(({ raw }) => raw).join(' ');
