import type { World } from './world';

/* eslint-disable @typescript-eslint/no-explicit-any -- Records and replies of every shape pass through one table. */
export type Row = Record<string, any>;

/** One list call, and a plain model of it that reads every record and has no index, query or page. */
export interface ListCall {
  /** Of every project and cluster, in the order of the answer. */
  records: () => Promise<Row[]> | Row[];
  keeps?: (record: Row, query: Row) => unknown;
  /** Where a filter changes the order. */
  reorder?: (records: Row[], query: Row) => Row[];
  unordered?: true;
  /** What is compared, of a record and of an item of the reply. Both default to the id. */
  ofRecord?: (record: Row, query: Row) => unknown;
  ofItem?: (item: Row) => unknown;
  /** Defaults to the reply's first list. */
  itemsOf?: (reply: any) => Row[];
  /** What every request must have. */
  given?: Row;
  /** The values to try for each field of the request. */
  filters?: Record<string, unknown[]>;
  /** Defaults to the method of the same name. */
  sdk?: (steward: any, query: Row) => Promise<unknown>;
  /** The command, and the arguments for each field that it offers. */
  cli?: { command: string; flags: Record<string, string | ((value: any) => string[])>; given?: Row };
  /** The arguments for each field that the tool offers, and the ids in its result. */
  mcp?: {
    tool: string;
    fields: string[];
    args: (query: Row) => Row | undefined;
    ofRecord?: (record: Row) => unknown;
    ids: (result: any) => unknown[];
  };
}

export const by =
  (...keys: ((record: Row) => any)[]) =>
  (a: Row, b: Row) =>
    keys.reduce((order, key) => order || Number(key(a) > key(b)) - Number(key(a) < key(b)), 0);
export const among = (values: unknown[] | undefined, value: unknown) => !values || values.includes(value);
export const is = (wanted: unknown, value: unknown) => wanted === undefined || wanted === value;
export const nameOf = ({ name }: Row) => name;
export const named = { ofRecord: nameOf, ofItem: nameOf };

/** Ways to read every record of a kind, and the records that several services' models share. */
export function recordsOf({ projects, collection }: World) {
  const read =
    (service: string, name: string, ...keys: ((record: Row) => any)[]) =>
    async (): Promise<Row[]> =>
      (await collection(service, name).find().toArray()).sort(by(...keys));
  const newestFirst = (records: () => Promise<Row[]>) => async () => (await records()).reverse();
  const registry = (name: string, ...keys: ((record: Row) => any)[]) => read('agent-registry', name, ...keys);
  const ofEach = (records: (project: World['ours']) => Row[]) => () =>
    projects.flatMap((it) =>
      records(it).map((record) => ({ ...record, cluster: it.cluster, projectId: it.id })),
    );

  const tasks = read(
    'task',
    'tasks',
    (it) => it.priority,
    (it) => it.arrival,
  );
  const sessions = newestFirst(registry('sessions', (it) => it.reservedAt));
  const runs = newestFirst(registry('runs', (it) => it.createdAt));
  return { read, newestFirst, registry, ofEach, tasks, sessions, runs };
}
