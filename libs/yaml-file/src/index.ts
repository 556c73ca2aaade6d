import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type YAMLError,
} from 'yaml';

export interface YamlOptions {
  /** The most that its keys and texts may add up to, once aliases are expanded. */
  mostCharacters: number;
  /** Every scalar but null stays as it was written, for a reader that knows what type each should have. */
  asText?: boolean;
}

export interface Yaml {
  /** Plain data in which no two places share an object. */
  data: unknown;
  /** Where the path is written, or else as much of it as is. */
  lineOf: (path: PropertyKey[]) => number;
}

export interface YamlFault {
  line: number;
  message: string;
}

const MOST_ALIASES = 1000;

/** Reads a file that a person wrote. */
export function parseYaml(source: string, { mostCharacters, asText }: YamlOptions): Yaml | YamlFault {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    logLevel: 'error',
    ...(asText && { schema: 'failsafe', customTags: ['null'] }),
  });
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const fence = text.search(/^```/m);
    if (fence !== -1)
      return { line: lineAt(fence), message: 'has a fence of Markdown, which is no YAML. Delete it.' };
    const space = text.search(/^[^\S\u00a0\n]*(- )?(\w+:)?\u00a0/m);
    if (space !== -1)
      return { line: lineAt(space), message: 'has a no-break space where YAML needs an ordinary one' };
    return { line: lineAt(Math.min(fault.pos[0], text.trimEnd().length)), message: explain(fault, text) };
  }

  const misread = asText ? findMisread(document) : undefined;
  if (misread) return { line: lineAt(misread.offset), message: misread.message };
  const expanded = expand(document, mostCharacters);
  if ('message' in expanded) return { line: lineAt(expanded.offset), message: expanded.message };
  return { data: expanded.data, lineOf: (path) => lineAt(offsetOf(document.contents, path)) };
}

function explain({ code, message, pos: [start] }: YAMLError, text: string): string {
  if (code === 'MULTIPLE_DOCS') return 'holds a second document. Use one.';
  if (code === 'DUPLICATE_KEY')
    return `${message}, and ${/[^:\n]*/.exec(text.slice(start))?.[0] ?? ''} is given twice`;
  if (code === 'BLOCK_AS_IMPLICIT_KEY')
    return `${message}. Check the indentation, and put a value that holds ": " in quotes.`;
  return message;
}

/** What is valid YAML, and most likely not what was meant. */
function findMisread(document: Document): { offset: number; message: string } | undefined {
  const found: { offset: number; message: string }[] = [];
  visit(document, {
    Scalar(_, { tag, type, source = '', range }) {
      const note = (message: string) => found.push({ offset: range?.[0] ?? 0, message });
      // YAML would drop it, and `! grep` would become its opposite.
      if (tag === '!') note('has a value that starts with "!". Put it in quotes.');
      if (type === 'PLAIN' && source.includes('\u00a0'))
        note(
          'has a no-break space, as text from a web page may. Type an ordinary one, or put the text in quotes.',
        );
    },
  });
  return found[0];
}

function expand(
  document: Document,
  mostCharacters: number,
): { data: unknown } | { offset: number; message: string } {
  const aliases: { offset: number; name: string; known: boolean }[] = [];
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else aliases.push({ offset: node.range?.[0] ?? 0, name: node.source, known: anchors.has(node.source) });
    },
  });
  const unknown = aliases.find(({ known }) => !known);
  if (unknown)
    return {
      offset: unknown.offset,
      message: `no anchor above is called &${unknown.name}. Put a value that starts with "*" in quotes.`,
    };

  const tooMany = { offset: aliases.at(-1)?.offset ?? 0, message: 'its aliases expand too far. Use fewer.' };
  if (aliases.length > MOST_ALIASES) return tooMany;
  let room = mostCharacters;
  const count = (key: string, value: unknown) => {
    room -= key.length + (typeof value === 'string' ? value.length : 1);
    if (room < 0) throw new RangeError(tooMany.message);
    return value;
  };
  try {
    return { data: JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MOST_ALIASES }), count)) };
  } catch (error) {
    const { message } = error as Error;
    return /alias count|circular|call stack/i.test(message) ? tooMany : { ...tooMany, message };
  }
}

function offsetOf(node: unknown, [step, ...rest]: PropertyKey[], offset = 0): number {
  const start = (of: unknown) => (isNode(of) ? of.range?.[0] : undefined) ?? offset;
  if (step === undefined) return offset;
  if (isSeq(node)) return offsetOf(node.items[Number(step)], rest, start(node.items[Number(step)]));
  const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && String(key.value) === step);
  return pair ? offsetOf(pair.value, rest, start(pair.key)) : offset;
}
