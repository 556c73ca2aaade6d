import { InvalidInputError, limits, suggest } from '@steward/api';
import { field, validate } from '@steward/service';
import { z } from 'zod';
import { taskFields } from '../tasks/fields';

// Programs that export tasks often number them.
const key = z.preprocess((value) => (typeof value === 'number' ? String(value) : value), field.reference);
// Those that read spreadsheets write every value as text.
const priority = z.preprocess(
  (value) => (typeof value === 'string' ? Number(value) || 0 : value),
  taskFields.priority,
);

const line = z.object({
  title: taskFields.title,
  key: key.optional(),
  after: field
    .list(key, limits.dependencies)
    .transform((keys) => [...new Set(keys)])
    .default([]),
  priority: priority.optional(),
  description: taskFields.description.default(''),
  acceptance: taskFields.acceptance.default(''),
  tags: taskFields.tags.default([]),
  files: taskFields.files.default([]),
});
const fieldNames = Object.keys(line.shape);

export type ImportLine = z.output<typeof line> & {
  /** Such as "line 3", or "item 3" of an array. */
  place: string;
};

const SHAPE = 'Write one object on each line, such as {"title": "Add a test"}, or one array of them.';

export function faultAt(place: string, problem: string): InvalidInputError {
  return new InvalidInputError(`${place}: ${problem}`, { field: 'jsonLines', reason: 'bad_import_line' });
}

/** Reads JSON Lines or a JSON array. An `after` that is no key of the file is left for the caller to find among tasks. */
export function parseImport(text: string): ImportLine[] {
  const entries = text.trimStart().startsWith('[') ? itemsOf(text) : linesOf(text);
  const lines: ImportLine[] = [];
  for (const [place, value] of entries) {
    if (lines.length === limits.importedTasks)
      throw faultAt(place, `an import can have at most ${limits.importedTasks} tasks. Split the file.`);
    lines.push({ ...parseTask(value, place), place });
  }
  if (lines.length === 0) throw new InvalidInputError('the file has no tasks', { field: 'jsonLines' });
  refuseCycles(byKey(lines));
  return lines;
}

function itemsOf(text: string): [string, unknown][] {
  const items = parseJson(text, 'the array') as unknown[];
  return items.map((item, index) => [`item ${index + 1}`, item]);
}

function* linesOf(text: string): Generator<[string, unknown]> {
  for (const [index, content] of text.split(/\r\n|\n|\r/).entries()) {
    const place = `line ${index + 1}`;
    if (content.trim()) yield [place, parseJson(content, place)];
  }
}

function parseJson(text: string, place: string): unknown {
  // Between values, a no-break space or a byte order mark is a space like any other.
  const spaced = text.replace(
    /("[^"\\]*(?:\\.[^"\\]*)*"?)|[^\S \r\n]/g,
    (_, quoted?: string) => quoted ?? ' ',
  );
  try {
    return JSON.parse(spaced);
  } catch (error) {
    throw faultAt(place, `not valid JSON (${error instanceof Error ? error.message : ''}). ${SHAPE}`);
  }
}

function parseTask(value: unknown, place: string): z.output<typeof line> {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw faultAt(place, `not an object. ${SHAPE}`);

  const unknown = Object.keys(value).find((name) => !fieldNames.includes(name));
  if (unknown !== undefined) {
    throw faultAt(place, `no field is called "${unknown.slice(0, 100)}". ${suggest(unknown, fieldNames)}`);
  }
  try {
    return validate(line, Object.fromEntries(Object.entries(value).filter(([, given]) => given !== null)));
  } catch (error) {
    throw error instanceof InvalidInputError ? faultAt(place, error.message) : error;
  }
}

function byKey(lines: ImportLine[]): Map<string, ImportLine> {
  const keyed = new Map<string, ImportLine>();
  for (const current of lines) {
    if (current.key === undefined) continue;
    const earlier = keyed.get(current.key);
    if (earlier) throw faultAt(current.place, `the key "${current.key}" is used on ${earlier.place} already`);
    keyed.set(current.key, current);
  }
  return keyed;
}

// Depth first, with a stack of its own, since a chain can be 100,000 tasks long.
function refuseCycles(keyed: Map<string, ImportLine>): void {
  const finished = new Set<ImportLine>();
  for (const start of keyed.values()) {
    const path = [{ task: start, next: 0 }];
    const onPath = new Set([start]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const name = finished.has(top.task) ? undefined : top.task.after[top.next++];
      if (name === undefined) {
        finished.add(top.task);
        onPath.delete(top.task);
        path.pop();
        continue;
      }
      const blocker = keyed.get(name);
      if (!blocker) continue;
      if (onPath.has(blocker)) {
        const cycle = path.slice(path.findIndex(({ task }) => task === blocker)).map(({ task }) => task.key);
        throw faultAt(top.task.place, `after makes a cycle: ${[...cycle, name].join(' after ')}`);
      }
      onPath.add(blocker);
      path.push({ task: blocker, next: 0 });
    }
  }
}
