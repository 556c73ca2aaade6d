import { readFile, stat } from 'node:fs/promises';
import { decode, firstInvalidLine } from '@steward/text';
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
} from 'yaml';
import type { Issue, Problem } from './problem';

const MOST_BYTES = 256 * 1024;
const MOST_ALIASES = 1000;
const MOST_EXPANDED_CHARACTERS = 4 * MOST_BYTES;

export type YamlFile = { data: unknown; locate: (issue: Issue) => Problem } | { problem: Problem };

export async function readYaml(file: string): Promise<YamlFile> {
  const text = await readText(file);
  if (typeof text !== 'string') return { problem: text };

  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  const at = (offset: number, message: string) => ({ file, line: lineCounter.linePos(offset).line, message });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const space = text.search(/^[^\S\u00a0\n]*(- )?(\w+:)?\u00a0/m);
    if (space !== -1) return { problem: at(space, 'has a no-break space where YAML needs an ordinary one') };
    const message = fault.code === 'MULTIPLE_DOCS' ? 'holds a second document. Use one list.' : fault.message;
    return { problem: at(Math.min(fault.pos[0], text.trimEnd().length), message) };
  }

  const expanded = expand(document);
  if ('message' in expanded) return { problem: at(expanded.offset, expanded.message) };
  return {
    data: expanded.data,
    locate: ({ path, message }) => at(offsetOf(document.contents, path), message),
  };
}

async function readText(file: string): Promise<string | Problem> {
  let bytes: Buffer;
  try {
    const found = await stat(file);
    if (!found.isFile()) return { file, message: 'is not a file' };
    if (found.size > MOST_BYTES)
      return { file, message: `is larger than ${MOST_BYTES / 1024} KiB. Split it into several files.` };
    bytes = await readFile(file);
  } catch (error) {
    return { file, message: `cannot be read (${(error as NodeJS.ErrnoException).code ?? String(error)})` };
  }
  const line = firstInvalidLine(bytes);
  if (line) return { file, line, message: 'is not UTF-8. Save it as UTF-8.' };
  return decode(bytes).replace(/\r\n?/g, '\n');
}

/** Plain data in which no two places share an object. */
function expand(document: Document): { data: unknown } | { offset: number; message: string } {
  const aliases: { offset: number; name: string; known: boolean }[] = [];
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else aliases.push({ offset: node.range?.[0] ?? 0, name: node.source, known: anchors.has(node.source) });
    },
  });
  const unknown = aliases.find(({ known }) => !known);
  if (unknown) return { offset: unknown.offset, message: `no anchor above is called &${unknown.name}` };

  const tooMany = { offset: aliases.at(-1)?.offset ?? 0, message: 'its aliases expand too far. Use fewer.' };
  if (aliases.length > MOST_ALIASES) return tooMany;
  let room = MOST_EXPANDED_CHARACTERS;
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

/** Where the path is written, or else as much of it as is. */
function offsetOf(node: unknown, [step, ...rest]: PropertyKey[], offset = 0): number {
  const start = (of: unknown) => (isNode(of) ? of.range?.[0] : undefined) ?? offset;
  if (step === undefined) return offset;
  if (isSeq(node)) return offsetOf(node.items[Number(step)], rest, start(node.items[Number(step)]));
  const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && String(key.value) === step);
  return pair ? offsetOf(pair.value, rest, start(pair.key)) : offset;
}
