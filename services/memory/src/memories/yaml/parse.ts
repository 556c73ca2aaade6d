import { InvalidInputError, limits, suggest } from '@steward/api';
import { field } from '@steward/service';
import { isAlias, isMap, isScalar, isSeq, type ParsedNode } from 'yaml';
import { z } from 'zod';
import { memoryFields } from '../fields';
import { paced } from '../pace';
import { YamlList } from './nodes';

const MOST_MEMORIES = 100_000;

// YAML's own times may have a space for the T.
const time = z
  .preprocess(
    (it) => (typeof it === 'string' ? it.replace(' ', 'T') : it),
    z.iso.datetime({ offset: true, error: 'must be a time such as 2025-01-31T09:30:00Z' }),
  )
  .transform((text) => new Date(text));

const schema = z.object({
  id: field.reference.optional(),
  kind: memoryFields.kind,
  title: memoryFields.title,
  content: memoryFields.content.optional(),
  scope: memoryFields.scopePath.optional(),
  importance: z
    .preprocess((it) => (typeof it === 'string' ? Number(it) : it), memoryFields.importance)
    .optional(),
  status: memoryFields.status.optional(),
  cites: field.list(field.reference, 1000).optional(),
  task: field.reference.optional(),
  createdBy: field.reference.optional(),
  createdAt: time.optional(),
  updatedAt: time.optional(),
});
const names = Object.keys(schema.shape);

/** The fields are also known by their names in JSON and MCP, in any case. */
const spellings = new Map([
  ...names.map((name) => [name.toLowerCase(), name] as const),
  ['scopepath', 'scope'],
  ['taskid', 'task'],
]);

/** What comes before a line's value: its indent, its dash and its field's name. Web pages fill that with no-break spaces. */
const LAYOUT = new RegExp(
  String.raw`^\p{Zs}*(-\p{Zs}+)?("?(memories|scope_?path|task_?id|created_(at|by)|updated_at|${names.join('|')})"?\p{Zs}*:\p{Zs}*([|>][-+]?\p{Zs}*$)?)?`,
  'gimu',
);

export type Written = z.output<typeof schema> & { line: number };
type Value = string | string[];

/** Reads a memory file. The first fault is thrown, with its line. */
export async function parseMemories(given: string): Promise<Written[]> {
  const text = given.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  try {
    return await parseYaml(text);
  } catch (error) {
    // A file that is valid as it stands may mean its no-break spaces, so only a faulty one is respaced.
    const respaced = text.replace(LAYOUT, (layout) => layout.replace(/\p{Zs}/gu, ' '));
    if (respaced === text) throw error;
    return parseYaml(respaced);
  }
}

async function parseYaml(text: string): Promise<Written[]> {
  const yaml = new YamlList(text);
  const anchors = new Map<string, Value>();
  let repeated = 0;

  // A value is a text or a list of texts, so aliases cannot nest, and only their total needs a limit.
  function valueOf(node: ParsedNode | null, name: string, inList = false): Value {
    if (!node) return '';
    const refuse = (problem: string) => yaml.fault(node.range[0], problem);
    let value: Value | undefined;
    if (isAlias(node)) {
      value = anchors.get(node.source);
      if (value === undefined)
        throw refuse(`*${node.source.slice(0, 50)} names no earlier value. If it is text, put it in quotes.`);
      if ((repeated += String(value).length) > limits.messageBytes)
        throw refuse(`the aliases repeat more than ${limits.messageBytes / 2 ** 20} MiB of text`);
    } else if (isScalar(node)) {
      if (node.type === 'PLAIN' && /^ +#\d/.test(yaml.text.slice(node.range[1], node.range[1] + 10)))
        throw refuse(`"#" starts a comment, which would cut ${name} short. Put the text in quotes.`);
      value = node.type === 'PLAIN' && /^(~|null)$/.test(node.source) ? '' : node.source;
    } else if (isSeq(node) && !inList) {
      value = node.items.flatMap((item) => valueOf(item, name, true));
    }
    if (value === undefined || (inList && Array.isArray(value)))
      throw refuse(`${name} must be text. Put it in quotes, or after "|" on lines of its own.`);
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  }

  function read(item: ParsedNode): Written {
    if (!isMap(item)) throw yaml.fault(item.range[0], 'each memory must have a kind and a title of its own');
    const [values, offsets] = [new Map<string, Value>(), new Map<PropertyKey | undefined, number>()];
    for (const { key, value } of item.items) {
      const typed = isScalar(key) ? key.source.slice(0, 100) : '';
      const name = spellings.get(typed.toLowerCase().replace(/[_ -]/g, ''));
      if (!name) throw yaml.fault(key.range[0], `no field is called "${typed}". ${suggest(typed, names)}`);
      if (offsets.has(name)) throw yaml.fault(key.range[0], `${name} is given twice`);
      offsets.set(name, key.range[0]);
      const given = valueOf(value, name);
      if (given !== '' || name === 'content') values.set(name, given);
    }
    const result = schema.safeParse(Object.fromEntries(values));
    if (result.success) return { ...result.data, line: yaml.lineOf(item.range[0]) };
    const { path: [name] = [], message = '' } = result.error.issues[0] ?? {};
    throw yaml.fault(offsets.get(name) ?? item.range[0], `${String(name)} ${message}`);
  }

  const memories: Written[] = [];
  for await (const item of paced(yaml.items())) {
    if (memories.push(read(item)) > MOST_MEMORIES)
      throw yaml.fault(item.range[0], `a file may have ${MOST_MEMORIES} memories at most. Split it.`);
  }
  if (text.trim() === '') throw new InvalidInputError('the file is empty', { field: 'yaml' });
  return memories;
}
