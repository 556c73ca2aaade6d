import { parseDuration } from '@steward/duration';
import { isMap, isNode, isScalar, LineCounter, parseDocument, type Document } from 'yaml';
import { z } from 'zod';
import type { Remark } from './playbook';

const DAY_MS = 24 * 3600_000;

function settings<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape).join(', ');
  return z
    .strictObject(shape, {
      error: (issue) =>
        issue.code === 'unrecognized_keys'
          ? `is not a setting. Use one of: ${names}`
          : `must be a mapping, with any of: ${names}`,
    })
    .partial();
}

function wholeNumber(most: number) {
  const error = `must be a whole number from 0 to ${most}`;
  return z.string(error).regex(/^\d+$/, error).transform(Number).pipe(z.number().max(most, error));
}

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((given) => (Array.isArray(given) ? (given as unknown[]) : [given]), z.array(item));
const text = z.string('must be text');
const durationError = 'must be a duration such as 30s, 10m or 2h, of at most 24h';

const limits = {
  timeout: z
    .string(durationError)
    .transform(parseDuration)
    .pipe(z.number(durationError).min(1, durationError).max(DAY_MS, durationError)),
  retries: wholeNumber(10),
  exitCodes: listOf(wholeNumber(255)).refine((codes) => codes.length > 0, 'must not be empty'),
};

const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,127}$/, 'must be a name of letters, digits and "_"')
  .refine((name) => !/^(STEWARD_.*|PORT|TMPDIR|PATH|__proto__)$/.test(name), 'is reserved');

const schema = settings({
  title: text,
  description: text,
  tags: listOf(text),
  variables: z.record(variableName, text.nullable(), 'must be a mapping of names to values'),
  ...limits,
  steps: z.record(
    z.string(),
    settings({ ...limits, if: z.string('must be a condition, in quotes') }),
    "must be a mapping of steps' numbers or titles to settings",
  ),
});

export interface FrontMatter {
  settings: z.output<typeof schema>;
  /** How many of the playbook's lines it takes. */
  length: number;
  lineOf: (...path: PropertyKey[]) => number;
}

export function readFrontMatter(lines: string[], problems: Remark[]): FrontMatter {
  const start = lines.findIndex((line) => line.trim() !== '');
  const none = { settings: {}, length: 0, lineOf: () => 1 };
  if (lines[start]?.trimEnd() !== '---') return none;
  const end = lines.findIndex((line, index) => index > start && /^(---|\.\.\.)\s*$/.test(line));
  if (end < 0) {
    problems.push({ line: start + 1, message: 'the front matter has no closing "---"' });
    return none;
  }

  const lineCounter = new LineCounter();
  // Values stay as they are typed: a variable of 1.10 is not 1.1.
  const document = parseDocument(lines.slice(start + 1, end).join('\n'), {
    lineCounter,
    schema: 'failsafe',
    customTags: ['null'],
    prettyErrors: false,
  });
  const lineAt = (offset: number) => start + 1 + Math.max(1, lineCounter.linePos(offset).line);
  const lineOf = (...path: PropertyKey[]) => lineAt(offsetOf(document, path));
  const found = { settings: {}, length: end + 1, lineOf };
  const [error] = document.errors;
  try {
    if (error) throw error;
    const result = schema.safeParse(document.toJS() ?? {});
    if (result.success) return { ...found, settings: result.data };
    for (const issue of result.error.issues) {
      const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0] ?? ''] : issue.path;
      const name = path.filter((part) => typeof part === 'string').join('.') || 'the front matter';
      const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
      problems.push({ line: lineOf(...path), message: `${name} ${message ?? 'is not valid'}` });
    }
  } catch (cause) {
    const message = `the front matter is not valid YAML: ${(cause as Error).message}`;
    problems.push({ line: lineAt(error?.pos[0] ?? 0), message });
  }
  return found;
}

/** Where the deepest key of the path that exists is written. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let [node, offset]: [unknown, number] = [document.contents, 0];
  for (const name of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === name) : undefined;
    if (!pair || !isNode(pair.key)) break;
    [node, offset] = [pair.value, pair.key.range?.[0] ?? offset];
  }
  return offset;
}
