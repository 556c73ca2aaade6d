// The real embedding model, which is downloaded once into this machine's cache.
import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { labelled } from '../bench/memory-queries';
import { startStack, until, type Stack } from '../harness';
import { localModelEnv } from '../harness/local-model';
import { run } from '../harness/programs';
import { webServer } from '../harness/web';

let stack: Stack;
let hub: Awaited<ReturnType<typeof webServer>>;
let shop: Awaited<ReturnType<Stack['project']>>;
let cache: string;
let held;

const titles = (found) => found.map((it) => (it.memory ?? it.task ?? it).title);
const reaches = (state: string) =>
  until(`the model is ${state}`, async () => {
    const now = await stack.connect().getSearchStatus();
    return now.state === state && now.waiting === 0 && now;
  });

/** On a busy machine the model may be late, and then keywords answer. */
const byMeaning = (steward, query: string) =>
  until(`"${query}" is searched by meaning`, async () => {
    const found = await steward.searchMemories(query, { limit: 5 });
    return found.mode === 'hybrid' && found.hits;
  });
const status = (...flags: string[]) =>
  until('the stack is healthy', async () => {
    const result = await stack.cli(['status', ...flags]);
    return result.status === 0 && result.stdout;
  });

async function restart(env) {
  await stack.processes.all!.stop();
  Object.assign(stack.processes.all!.env, env);
  await stack.start();
}

beforeAll(async () => {
  cache = join((await localModelEnv()).STEWARD_CACHE_DIR!, 'embeddings');
}, 1_800_000);

beforeAll(async () => {
  hub = await webServer((_, response) => {
    if (held) return response.writeHead(503).end();
    // A silent hub would be given up after two minutes.
    const timer = setInterval(() => response.headersSent || response.writeProcessing(), 5000);
    held = response.on('close', () => clearInterval(timer));
  });
  stack = await startStack({ env: { STEWARD_EMBEDDINGS_LOCAL: '', HF_ENDPOINT: hub.url } });
  shop = await stack.project();
  await shop.steward.importMemories(JSON.stringify(labelled.map(({ memory }) => memory)));
});

afterAll(async () => {
  await stack.stop();
  hub.close();
});

test('keywords serve while the model downloads or cannot be had, and what was stored is then embedded', async () => {
  const search = () => shop.steward.searchMemories('bcrypt');
  await until('the hub is asked', () => held);
  expect(await status()).toMatch(/memory search +by keywords while .* \(0 of \d+ MB\)\. \[-+\]/);
  expect(await search()).toMatchObject({
    mode: 'keyword',
    notice: expect.stringContaining('downloading'),
    hits: [{}],
  });

  held.writeHead(503).end();
  await reaches('failed');
  expect(JSON.parse(await status('--json'))).toMatchObject({
    healthy: true,
    search: { mode: 'keyword', problem: expect.stringContaining(`from ${hub.host}: HTTP 503`) },
  });
  expect(await search()).toMatchObject({ mode: 'keyword', hits: [{}] });

  // A folder that has the model and the runtime needs neither a hub nor a cache.
  const folder = join(stack.dir, 'model');
  const runtime = `runtime-1.31.1-${process.platform}-${process.arch}`;
  await mkdir(folder);
  await cp(join(cache, 'all-MiniLM-L12-v2-a50ef001'), folder, { recursive: true });
  await cp(join(cache, runtime), join(folder, runtime), { recursive: true });
  await restart({ STEWARD_EMBEDDINGS_DIR: folder, STEWARD_CACHE_DIR: '/dev/null', HF_HUB_OFFLINE: '1' });

  expect(await reaches('ready')).toMatchObject({ mode: 'hybrid', source: 'local' });
  expect(await byMeaning(shop.steward, 'bcrypt')).not.toEqual([]);
});

test('memories are found in other words, and a query about nothing that is known finds none', async () => {
  await reaches('ready');
  const asked = labelled.filter(({ literal }) => literal);
  const found = { literal: 0, paraphrased: 0 };
  for (const item of asked) {
    for (const style of ['literal', 'paraphrased']) {
      const hits = await byMeaning(shop.steward, item[style]);
      if (titles(hits).includes(item.memory.title)) found[style]++;
    }
  }
  expect(found.literal).toBe(asked.length);
  expect(found.paraphrased / asked.length).toBeGreaterThanOrEqual(0.85);
  expect(await byMeaning(shop.steward, 'banana bread recipe')).toEqual([]);
});

test('guidance has a lesson that shares no word with the task, and none that is only the nearest', async () => {
  await reaches('ready');
  const guidance = async (title: string) =>
    titles((await shop.steward.getGuidance((await shop.steward.createTask({ title })).id)).related);
  const lesson = 'Keep money in integer cents';

  await until('it guides', async () =>
    (await guidance('Prices are off from rounding decimals')).includes(lesson),
  );
  expect(await guidance('Draw a new logo')).toEqual([]);
  expect(await guidance('Implement the physics engine for the game')).toEqual([]);
});

test('similar tasks are found in other words, until they close', async () => {
  const { steward } = await stack.project();
  const existing = [
    'Export orders as CSV',
    'Add dark mode',
    'Finish chapter 3',
    'ユーザー認証の期限を延ばす',
  ];
  await steward.importTasks(existing.map((title) => JSON.stringify({ title })).join('\n'));
  const like = (title: string) => steward.findSimilarTasks({ title });
  const asked = 'Save the orders to a spreadsheet file';

  const [{ task }] = await until('it is found', async () => {
    const found = await like(asked);
    return found.length > 0 && found;
  });
  expect(task.title).toBe('Export orders as CSV');
  for (const title of [
    'Rotate the signing keys',
    'Complete the text of chapter number 4',
    '画像をアップロードできない',
    '',
  ])
    expect(titles(await like(title))).toEqual([]);
  await steward.cancelTask(task.id);
  expect(await like(asked)).toEqual([]);
});

test('the auditor points out a rewording, withholds nothing for it, and spares what is merely alike', async () => {
  const { steward } = await stack.project();
  const texts = [
    ['Dates are stored in UTC', 'Store every date in UTC in the database.'],
    ['UTC in the database', 'The database holds each date as UTC.'],
    ['Tune part 3 of module 7', 'Part 3 of module 7 is slow to start.'],
    ['Tune part 4 of module 7', 'Part 4 of module 7 is slow to start.'],
    ['Always use tabs', 'Always use tabs in a Makefile.'],
    ['Never use tabs', 'Never use tabs in a Makefile.'],
    ['Deploy the API before the web app', 'The API goes out before the web app.'],
    ['Deploy the API after the web app', 'The API goes out after the web app.'],
    ['ユーザー認証の期限', 'トークンは一時間で切れる。'],
    ['画像のアップロード', 'サイズの上限をチェックする。'],
    ['A long one', 'Compress the thumbnails with care. '.repeat(400)],
    ['🙂', ''],
  ];
  const memories = texts.map(([title, content]) => ({ kind: 'invariant', title, content }));
  await steward.importMemories(JSON.stringify(memories));
  await reaches('ready');

  await steward.auditMemories();

  const flagged = await steward.listMemories({ flagged: true });
  expect(
    Object.fromEntries(flagged.map(({ title, flags }) => [title, flags.map(({ kind }) => kind)])),
  ).toEqual({
    'UTC in the database': ['similar'],
    '🙂': ['empty'],
  });
  const { invariants } = await steward.getGuidance((await steward.createTask({ title: 'Work' })).id);
  expect(invariants).toHaveLength(texts.length);
  expect(titles((await steward.searchMemories('認証')).hits)[0]).toBe('ユーザー認証の期限');
});

test("the model's process is started again if it dies", async () => {
  await reaches('ready');
  const { stdout } = await run('ps', ['-o', 'pid=,args=', '--ppid', String(stack.processes.all!.pid)]);
  process.kill(Number(/^ *(\d+) .*embedding\.js.*"serve"/m.exec(stdout)![1]), 'SIGKILL');

  await until('the death is noticed', async () =>
    (await stack.logs()).includes('its process ended with SIGKILL'),
  );
  expect(titles((await shop.steward.searchMemories('Mailpit')).hits)[0]).toMatch(/Mailpit/);
  await byMeaning(shop.steward, 'a query not seen yet');
});
