import { InvalidInputError, limits, suggest } from '@steward/api';
import { field, validate } from '@steward/service';
import { z } from 'zod';
import { taskFields } from '../tasks/fields';
import { inBatches } from './batches';
import { entriesOf, faultAt, type Entry } from './split';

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

const BATCH_CHARACTERS = 2 ** 19;

/** Reads JSON Lines or a JSON array, a batch at a time. Keys and `after` are left for the caller to check. */
export async function* parseImport(
  text: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<ImportLine[]> {
  let count = 0;
  const parse = ({ place, text: json }: Entry) => {
    if (++count > limits.importedTasks)
      throw faultAt(place, `an import can have at most ${limits.importedTasks} tasks. Split the file.`);
    return { line: { ...parseTask(parseJson(json, place), place), place }, size: json.length };
  };
  async function* parsed() {
    for await (const entry of entriesOf(text)) yield parse(entry);
  }
  for await (const batch of inBatches(parsed(), ({ size }) => size / BATCH_CHARACTERS))
    yield batch.map((it) => it.line);
  if (count === 0) throw new InvalidInputError('the file has no tasks', { field: 'jsonLines' });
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
