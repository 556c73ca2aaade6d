import { setTimeout as sleep } from 'node:timers/promises';
import { quantize } from '@steward/embedding';
import { Binary, MongoClient } from 'mongodb';
import { stringify } from 'yaml';
import { startStack, type Stack } from '../harness/stack';
import { until } from '../harness/until';
import { check, duration, inTurns, median, ratio, time, type Row } from './measure';
import { corpus, hashedVector } from './memory-corpus';
import { heldOut } from './memory-held-out';
import { labelled } from './memory-queries';

const SIZE = 50_000;
const QUERIES = 201;

export async function* recallSuite(stack?: Stack): AsyncGenerator<Row> {
  const sets = { 'the set used for tuning': labelled, 'the held-out set': heldOut };
  const running = stack ?? (await startStack({ localModel: true }));
  try {
    for (const [name, set] of Object.entries(sets)) yield* recall(running, name, set);
  } finally {
    if (!stack) await running.stop();
  }
}

export async function* memorySuite(): AsyncGenerator<Row> {
  const stack = await startStack({ localModel: true });
  try {
    yield* recallSuite(stack);
    yield* speed(stack);
  } finally {
    await stack.stop();
  }
}

/** Returns as soon as the stack answers, which may be before its model has loaded. */
async function restart(stack: Stack, model: 'on' | 'off') {
  const { all } = stack.processes;
  await all!.stop();
  all!.env.STEWARD_EMBEDDINGS_LOCAL = model;
  await stack.start();
  await until('the stack answers', () => stack.connect().listProjects());
}

async function* recall(stack: Stack, name: string, set: typeof labelled): AsyncGenerator<Row> {
  await restart(stack, 'off');
  const { steward } = await stack.project();
  await steward.importMemories(stringify(set.map(({ memory }) => memory)));

  async function found(style: 'literal' | 'paraphrased', expectedMode: string) {
    const asked = set.filter((item) => item[style]);
    let count = 0;
    for (const item of asked) {
      const { hits, mode, notice } = await steward.searchMemories(item[style]!, { limit: 5 });
      check(mode === expectedMode, `a search was answered in ${mode} mode: ${notice}`);
      if (hits.some(({ memory }) => memory?.title === item.memory.title)) count++;
    }
    const share = count / asked.length;
    return { share, text: `${share.toFixed(2)} (${count} of ${asked.length}) ${expectedMode}` };
  }

  const keyword = {
    literal: await found('literal', 'keyword'),
    paraphrased: await found('paraphrased', 'keyword'),
  };
  await restart(stack, 'on');
  await until('every memory has a vector', async () => {
    const { state, waiting } = await steward.getSearchStatus();
    return state === 'ready' && waiting === 0;
  });
  for (const [style, least] of [
    ['literal', 1],
    ['paraphrased', 0.85],
  ] as const) {
    const hybrid = await found(style, 'hybrid');
    yield {
      measure: `Recall at 5 among ${set.length} memories, ${style} queries (model-labelled, ${name})`,
      steward: hybrid.text,
      baseline: keyword[style].text,
      result: ratio(hybrid.share, keyword[style].share),
      target: { text: `at least ${least}`, met: hybrid.share >= least },
    };
  }
}

async function* speed(stack: Stack): AsyncGenerator<Row> {
  const { steward, id: projectId } = await stack.project();
  const { model } = await steward.getSearchStatus();
  const { memories, query, task } = corpus(SIZE);
  const yaml = memories
    .map(
      (it) =>
        `- ${Object.entries(it)
          .map((pair) => pair.join(': '))
          .join('\n  ')}\n`,
    )
    .join('');
  const mongo = await MongoClient.connect(stack.servers.env.STEWARD_MONGODB_URL);

  const db = mongo.db('steward_memory');

  /**
   * The model would take most of an hour over these made-up words, so their vectors are made up too. A search
   * compares with every vector whatever it holds, and each query goes through the real model.
   */
  async function giveVectors() {
    const versions = db.collection<{ _id: string; version: number }>('memoryVersions');
    const stored = await db
      .collection('memories')
      .find({ projectId }, { projection: { content: 1 } })
      .toArray();
    const version = (await versions.findOne({ _id: projectId }))!.version + 1;
    await stack.processes.all!.stop();
    await db.collection('memories').bulkWrite(
      stored.map(({ _id, content }) => {
        const vector = new Binary(new Uint8Array(quantize(hashedVector(content))));
        const embedding = { model, dimensions: vector.length(), vector, isFamiliar: true };
        return { updateOne: { filter: { _id }, update: { $set: { embedding, version } } } };
      }),
    );
    await versions.updateOne({ _id: projectId }, { $set: { version } });
    return version;
  }

  /** It asks for one memory by its title, and checks the answer. */
  async function firstSearch(measure: string, mode: string): Promise<Row> {
    const { title } = memories[SIZE - 7]!;
    let ms = 0;
    const row = await inBackground(measure, async () => {
      ms = await time(async () => {
        const found = await steward.searchMemories(title);
        check(found.mode === mode && !found.notice, `it was in ${found.mode} mode: ${found.notice}`);
        check(found.hits[0]?.memory?.title === title, 'it did not find the memory');
      });
    });
    return mode === 'hybrid' ? { ...row, target: { text: 'within 2 s', met: ms <= 2000 } } : row;
  }

  /** Meanwhile a small call to another service of the same process is made again and again. */
  async function inBackground(measure: string, work: () => Promise<unknown>): Promise<Row> {
    const taken = time(work);
    const delays: number[] = [];
    do delays.push(await time(() => steward.listProjects()));
    while ((await Promise.race([taken, sleep(100)])) === undefined);
    return {
      measure,
      steward: duration(await taken),
      baseline: '',
      result: `other calls took ${duration(Math.max(...delays))} at most`,
    };
  }

  async function searches(mode: string, label: string): Promise<Row> {
    const times: number[] = [];
    const scans: number[] = [];
    for (let n = 0; n < QUERIES; n++) {
      const text = query();
      const search = async () => {
        const found = await steward.searchMemories(text);
        check(found.mode === mode && found.hits.length > 0, `"${text}" found nothing in ${mode} mode`);
      };
      times.push(await time(search));
      const pattern = new RegExp(text.replaceAll(' ', '|'), 'i');
      const filter = { projectId, $or: [{ title: pattern }, { content: pattern }] };
      if (n % 20 === 0) scans.push(await time(() => db.collection('memories').countDocuments(filter)));
    }
    const slow = times.toSorted((a, b) => a - b)[Math.floor(0.95 * QUERIES)]!;
    return {
      measure: `Search over 50,000 memories, ${label}`,
      steward: `${duration(median(times))} (95%: ${duration(slow)})`,
      baseline: `${duration(median(scans))} for a MongoDB regular-expression scan`,
      result: ratio(median(times), median(scans)),
      target: { text: 'about 50 ms', met: median(times) <= 55 },
    };
  }

  try {
    await restart(stack, 'off');
    yield await inBackground('Import of 50,000 memories', async () =>
      check((await steward.importMemories(yaml)).created === SIZE, 'not all were imported'),
    );
    yield await firstSearch('First search after that import, with no saved index', 'keyword');
    yield await searches('keyword', 'keyword');

    const version = await giveVectors();
    await restart(stack, 'on');
    await until('the index is saved', () =>
      db.collection('memorySnapshots').findOne({ projectId, version, parts: { $gt: 0 } }),
    );
    await restart(stack, 'on');
    yield await firstSearch('First search after a start, with 50,000 stored', 'hybrid');
    yield await searches('hybrid', "hybrid, with the query's embedding");

    async function guidance() {
      const { id } = await steward.createTask(task());
      return time(async () =>
        check((await steward.getGuidance(id)).text.length > 1000, 'guidance was empty'),
      );
    }
    const [guided, searched] = await inTurns(41, guidance, () => time(() => steward.searchMemories(query())));
    yield {
      measure: 'Guidance for 5 files among 50,000 memories',
      steward: duration(guided!),
      baseline: `${duration(searched!)} for a search`,
      result: ratio(guided!, searched!),
    };

    yield await inBackground('Audit of 50,000 memories', () => steward.auditMemories());
    yield await inBackground('Synthesis over 50,000 memories', () => steward.synthesizeMemories());
  } finally {
    await mongo.close();
  }
}
