import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { createClient, openChannel } from '@steward/api';
import fc from 'fast-check';
import { useStack } from '../harness';
import { allServices, isInternal } from '../harness/contracts';
import { useDatabase } from '../harness/database';
import { mcpOverHttp, type McpClient } from '../harness/mcp';
import { listCalls, notLists } from './calls';
import type { ListCall, Row } from './model';
import { buildWorld, SEED, type World } from './world';

const SERVICE_TOKEN = 'the-service-token-of-the-test-of-lists';
const stack = useStack({ env: { STEWARD_SERVICE_TOKEN: SERVICE_TOKEN } });
const collection = useDatabase(stack);

const methods = (await allServices())
  .flatMap((service) =>
    Object.entries(service.methods).map(([method, { requestType }]) => ({
      name: `${service.name}.${method}`,
      service,
      method,
      fields: Object.keys(requestType.fromPartial({})),
    })),
  )
  .filter(
    ({ method, fields }) =>
      /^(list|search|find|getUsage|renewSessionClaims)/.test(method) || fields.includes('pageToken'),
  )
  .filter(({ name }) => !(name in notLists));
type Method = (typeof methods)[number];

let world: World;
let calls: Record<string, ListCall>;
let mcp: McpClient;
const records = new Map<string, Row[]>();
const endings: (() => unknown)[] = [];

beforeAll(async () => {
  world = await buildWorld(stack, collection);
  calls = listCalls(world);
  mcp = await mcpOverHttp(`http://${stack.address}/mcp?project=shop`, stack.token);
  endings.push(() => mcp.close());
}, 300_000);
beforeEach(() => records.clear());
afterAll(() => Promise.all(endings.map((end) => end())));

/** The gateway forwards no internal call, so those go to the address that their service has logged. */
async function clientOf({ service }: Method) {
  const owner = service.fullName.split('.')[2]!.replace('_', '-');
  const started = (await stack.logs()).split('\n').filter((line) => line.includes('"started"'));
  const own = started.map((line) => JSON.parse(line)).find((entry) => entry.service === owner);
  const channel = openChannel(isInternal(service) ? own.address : stack.address);
  endings.push(() => channel.close());
  return createClient(service, channel, { token: isInternal(service) ? SERVICE_TOKEN : stack.token });
}

const inOrder = ({ unordered }: ListCall, keys: unknown[]) =>
  unordered ? keys.map((key) => JSON.stringify(key)).sort() : keys;

function keysIn(call: ListCall, reply) {
  const items = call.itemsOf?.(reply) ?? [reply, ...Object.values(reply)].find(Array.isArray)!;
  return items.map(call.ofItem ?? (({ id }) => id));
}

async function model({ name, fields }: Method, query: Row, ofRecord = calls[name]!.ofRecord) {
  const call = calls[name]!;
  if (!records.has(name)) records.set(name, await call.records());
  const kept = records
    .get(name)!
    .filter(
      (record) =>
        record.cluster === 'default' &&
        (!fields.includes('project') || record.projectId === world.ours.id) &&
        (call.keeps ? call.keeps(record, query) : true),
    );
  return (call.reorder?.(kept, query) ?? kept).map((record) =>
    ofRecord ? ofRecord(record, query) : record._id,
  );
}

/** Tries each value of each filter alone, each pair of filters, and then up to `most` seeded combinations. */
async function forQueries(
  call: ListCall,
  fields: string[],
  most: number,
  check: (query: Row, size: number) => Promise<void>,
) {
  const filters = Object.entries(call.filters ?? {}).filter(([field]) => fields.includes(field));
  const combined = fc.record(
    Object.fromEntries(filters.map(([field, values]) => [field, fc.constantFrom(...values)])),
    { requiredKeys: [] },
  );
  // With half of eight filters set, nearly every answer would be empty.
  const few = fc
    .tuple(combined, fc.shuffledSubarray(fields, { maxLength: Math.min(3, fields.length) }))
    .map(([query, kept]) =>
      Object.fromEntries(Object.entries(query).filter(([field]) => kept.includes(field))),
    );
  const alone = [{}, ...filters.flatMap(([field, values]) => values.map((value) => ({ [field]: value })))];
  const pairs = filters.flatMap(([a, [first]], n) =>
    filters.slice(n + 1).map(([b, [second]]) => ({ [a]: first, [b]: second })),
  );
  const examples = [...alone, ...pairs].map((query, n): [Row, number] => [query, 1 + ((n + 2) % 7)]);
  await fc.assert(
    fc.asyncProperty(fc.oneof(combined, few), fc.integer({ min: 1, max: 8 }), (query, size) =>
      check({ ...call.given, ...query }, size),
    ),
    { seed: SEED, examples, numRuns: examples.length + Math.min(most, 4 * (filters.length - 1) ** 2) },
  );
}

/** For each filter, a query whose answer it changes and does not empty. */
async function tellingQuery(method: Method, field: string, base: Row) {
  const without = await model(method, base);
  for (const value of calls[method.name]!.filters![field]!) {
    const answer = await model(method, { ...base, [field]: value });
    if (answer.length > 0 && !isDeepStrictEqual(answer, without)) return { ...base, [field]: value };
  }
  throw new Error(`no value of ${field} changes what ${method.name} must answer, so it is not tested`);
}

test('every list call and each of its fields has a model, and records to leave out', async () => {
  expect(Object.keys(calls).sort()).toEqual(methods.map(({ name }) => name).sort());
  for (const method of methods) {
    const { filters = {}, given = {} } = calls[method.name]!;
    const fields = method.fields.filter((it) => !['project', 'pageSize', 'pageToken', 'limit'].includes(it));
    expect([method.name, ...Object.keys(filters).sort()]).toEqual([method.name, ...fields.sort()]);
    for (const field of fields) await tellingQuery(method, field, given);

    const owners = (await calls[method.name]!.records()).flatMap(({ cluster, projectId }) => [
      cluster,
      projectId,
    ]);
    const others = ['other', ...(method.fields.includes('project') ? [world.sibling.id] : [])];
    expect([method.name, ...owners]).toEqual(expect.arrayContaining([method.name, ...others]));
    expect([method.name, (await model(method, given)).length]).not.toEqual([method.name, 0]);
  }
});

test.each(methods)('$name answers as its model does, on pages of any size', async (method) => {
  const call = calls[method.name]!;
  const client = await clientOf(method);
  const ask = (request: Row) => client[method.method]!({ project: 'shop', ...request }) as Promise<Row>;

  await forQueries(call, method.fields, 100, async (query, pageSize) => {
    const pages: unknown[][] = [];
    let pageToken = '';
    do {
      const reply = await ask({ ...query, pageSize, pageToken });
      pages.push(keysIn(call, reply));
      pageToken = reply.nextPageToken;
    } while (pageToken && pages.length < 100);

    expect(inOrder(call, pages.flat())).toEqual(inOrder(call, await model(method, query)));
    if (method.fields.includes('pageSize'))
      expect(pages.filter((page) => page.length > pageSize)).toEqual([]);
    if (method.fields.includes('limit'))
      expect(keysIn(call, await ask({ ...query, limit: pageSize }))).toHaveLength(
        Math.min(pageSize, pages[0]!.length),
      );
  });
});

const inSdk = methods.filter(({ service }) => !isInternal(service));

test.each(inSdk)('the SDK passes on the filters of $name', async (method) => {
  const call = calls[method.name]!;
  const { sdk = (steward, query) => steward[method.method](query) } = call;

  await forQueries(call, method.fields, 0, async (query, size) => {
    const limit = method.fields.includes('pageSize') ? size : undefined;
    const reply = await sdk(world.ours.steward, limit ? { ...query, limit } : query);
    if (reply)
      expect(inOrder(call, keysIn(call, reply))).toEqual(
        inOrder(call, (await model(method, query)).slice(0, limit)),
      );
  });
});

test('the command line passes on each of its filters', async () => {
  for (const method of methods) {
    const call = calls[method.name]!;
    if (!call.cli) continue;
    const { command, flags } = call.cli;
    const base = { ...call.given, ...call.cli.given };
    const argsOf = ([field, value]: [string, unknown]) => {
      const flag = flags[field]!;
      if (typeof flag !== 'string') return flag(value);
      return value === true ? [flag] : [value].flat().flatMap((each) => [flag, String(each)]);
    };

    const check = async (field: string) => {
      const query = field === 'limit' ? { ...base, limit: 1 } : await tellingQuery(method, field, base);
      const args = [...command.split(' '), ...Object.entries(query).flatMap(argsOf)];
      const { stdout, stderr } = await stack.cli([...args, '--json', '--project', 'shop']);
      const [keys, all] = [keysIn(call, JSON.parse(stdout || stderr)), await model(method, query)];
      if (field === 'limit') expect([args, keys.length, all.length > 1]).toEqual([args, 1, true]);
      else expect([args, inOrder(call, keys)]).toEqual([args, inOrder(call, all)]);
    };
    await Promise.all(Object.keys(flags).map(check));
  }
});

test('the MCP tools pass on each of their filters', async () => {
  for (const method of methods) {
    const call = calls[method.name]!;
    if (!call.mcp) continue;
    const { tool, fields, args, ids, ofRecord } = call.mcp;
    await forQueries(call, fields, 20, async (query) => {
      if (!args(query)) return;
      const expected = await model(method, query, ofRecord);
      expect(inOrder(call, ids(await mcp.call(tool, args(query))))).toEqual(inOrder(call, expected));
    });
  }
});

test("acs_get_started shows an agent its own tasks, and nobody else's", async () => {
  const { your_tasks } = await mcp.call('acs_get_started', { agent_id: 'right' });

  expect(your_tasks.map(({ locked_by }) => locked_by)).toEqual(['right', 'right', 'right', 'right']);
});
