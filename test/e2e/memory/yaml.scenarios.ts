import { describe, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { until } from '../../harness';
import { restart, script, setUp, stack, titles } from './setup';

describe('YAML', () => {
  test('an export moves to another project whole, and importing again changes nothing', async () => {
    const [from, to] = await Promise.all([setUp(), setUp()]);
    const first = await from.save('Café: "no" # 1', { content: '  indented\n\n- yes \n', scopePath: '*.md' });
    await from.steward.updateMemory(first.id, { status: 'approved' });
    await from.save('Twin');
    await from.save('Twin');
    await from.steward.importMemories(`- {kind: learning, title: Insight, cites: [${first.id}]}`);
    const yaml = await from.steward.exportMemories();

    const unchanged = { created: 0, updated: 0, unchanged: 4 };
    expect(await from.steward.importMemories(yaml)).toEqual(unchanged);
    expect(await to.steward.importMemories(yaml)).toEqual({ created: 4, updated: 0, unchanged: 0 });
    const resaved = `\uFEFF${yaml.normalize('NFD').replaceAll('\n', '\r\n')}`;
    expect(await to.steward.importMemories(resaved)).toEqual(unchanged);

    const copy = await to.steward.exportMemories();
    expect(copy.replace(/m-\w{12}/g, '')).toBe(yaml.replace(/m-\w{12}/g, ''));
    const [insight, , , cited] = await to.steward.listMemories();
    expect(insight.cites).toEqual([cited.id]);
    expect(await from.steward.importMemories(copy)).toEqual(unchanged);
    expect(await to.steward.importMemories(yaml.replace('indented', 'edited'))).toMatchObject({ updated: 1 });

    const faulty = '- {kind: bug, title: Good}\n- {kind: bug}';
    await expect(to.steward.importMemories(faulty)).rejects.toThrow('line 2: title must be given');
    expect(await to.steward.listMemories()).toHaveLength(4);
  });

  test('an import is finished although its process is killed, and its saved index serves a restart', async () => {
    const { id, plain } = await setUp();
    const [, process] = Object.entries(stack.processes).find(([name]) => name.startsWith('memory-'))!;
    const yaml = Array.from({ length: 1100 }, (_, n) => `- {kind: bug, title: Bulk ${n}}\n`).join('');
    const mongo = await MongoClient.connect(stack.servers.env.STEWARD_MONGODB_URL);
    const db = mongo.db('steward_memory');
    script.embed = () => 503;
    // While the test holds the project's version, no batch can be applied.
    const session = mongo.startSession();
    session.startTransaction();
    await db.collection('memoryVersions').insertOne({ _id: id, version: 0 }, { session });

    const importing = plain.importMemories(yaml).catch(() => undefined);
    await until('it is accepted', () => db.collection('memoryImports').findOne({ projectId: id }));
    await process.kill();
    await importing;
    expect(await db.collection('memories').countDocuments({ projectId: id })).toBe(0);
    await session.abortTransaction();
    await restart(process);

    await until('all are stored', async () => (await plain.listMemories()).length === 1100);

    const snapshots = db.collection('memorySnapshots');
    await until('the index is saved', () => snapshots.findOne({ projectId: id, size: 1100 }));
    const found = async (query) => titles((await plain.searchMemories(query)).hits);
    const change = async (query, changes) =>
      plain.updateMemory((await plain.searchMemories(query)).hits[0].memory.id, changes);
    const savedWords = async () =>
      (await snapshots.find({ projectId: id, name: 'summary' }).toArray()).flatMap(
        ({ data }) => JSON.parse(data.toString()).keywords.terms,
      );
    expect(await savedWords()).toContain('1007');
    await change('1007', { title: 'Zebra' });
    await until('the old words are gone', async () => !(await savedWords()).includes('1007'));
    await change('1009', { status: 'rejected' });
    // No version tells of this, so only an index that is made from the memories has it.
    await db
      .collection('memories')
      .updateOne({ projectId: id, title: 'Bulk 555' }, { $set: { title: 'Yak' } });
    await restart(process);
    expect(await Promise.all(['1007', '1009', 'zebra', '1008', 'yak'].map(found))).toEqual([
      [],
      [],
      ['Zebra'],
      ['Bulk 1008'],
      [],
    ]);

    await snapshots.deleteMany({ projectId: id, name: 'postings' });
    await restart(process);
    expect(await Promise.all(['zebra', 'yak'].map(found))).toEqual([['Zebra'], ['Yak']]);

    await change('1010', { status: 'rejected' });
    await until('the index is saved again', () => snapshots.findOne({ projectId: id, size: 1100 }));
    // An older dump is put back, which has no saved index to replace this one.
    await db.collection('memories').deleteMany({ projectId: id });
    await db.collection('memoryVersions').deleteOne({ _id: id });
    await restart(process);
    await plain.saveMemory({ kind: 'bug', title: 'Okapi' });
    expect(await found('okapi')).toEqual(['Okapi']);
    await mongo.close();
  });
});
