import { describe, expect, test } from '@jest/globals';
import { setUp, titles } from './setup';

describe('saving and searching', () => {
  test('what is written through one replica is found at once through the other, whatever races it', async () => {
    const { steward, plain } = await setUp();
    await Promise.all(
      Array.from({ length: 20 }, async (_, n) => {
        const [writer, reader] = n % 2 ? [steward, plain] : [plain, steward];
        const { id } = await writer.saveMemory({ kind: 'bug', title: `marker${n}x` });
        expect((await reader.searchMemories(`marker${n}x`)).hits[0].memory).toMatchObject({
          id,
          status: 'proposed',
        });
      }),
    );

    const [{ id, title }] = await steward.listMemories({ limit: 1 });
    await steward.updateMemory(id, { title: 'renamed' });
    expect(await plain.searchMemories(title)).toEqual({ hits: [], mode: 'keyword' });
    await steward.updateMemory(id, { status: 'rejected' });
    expect((await plain.searchMemories('renamed')).hits).toEqual([]);
    expect(titles((await plain.searchMemories('renamed', { statuses: ['rejected'] })).hits)).toEqual([
      'renamed',
    ]);
  });

  test('identifiers, word forms, accents and Japanese are found, and a scope ranks its memories first', async () => {
    const { plain, save } = await setUp();
    const expected = {
      'refresh token': 'Call refreshToken first',
      maxRetryCount: 'Raise max_retry_count',
      'migrating indexes': 'An index migration locks writes',
      resume: 'Parse the résumé',
      認証: 'ユーザー認証の期限',
    };
    for (const title of Object.values(expected)) await save(title);
    for (const [query, title] of Object.entries(expected))
      expect(titles((await plain.searchMemories(query)).hits)).toEqual([title]);

    const scopes = ['src/auth/', '.\\src\\billing', '/'];
    const saved = await Promise.all(scopes.map((scopePath) => save('Cache for a minute', { scopePath })));
    expect(saved.map(({ scopePath }) => scopePath)).toEqual(['src/auth', 'src/billing', '.']);
    const first = async (query, scopePath) =>
      (await plain.searchMemories(query, { scopePath })).hits[0].memory.id;
    expect(await first('cache', 'src/auth/login.ts')).toBe(saved[0].id);
    expect(await first('cache', 'src/billing')).toBe(saved[1].id);
    expect(await first('', 'src/billing/tax.ts')).toBe(saved[1].id);
    await expect(save('Outside', { scopePath: '../x' })).rejects.toMatchObject({ field: 'scopePath' });
    await expect(save('Typo', { kind: 'warnign' })).rejects.toThrow('Did you mean "warning"?');
  });

  test('a repeated request takes effect once, and an agent changes only its own proposals', async () => {
    const { steward, as } = await setUp();
    const [agent, other] = [await as('agent'), await as('agent')];
    const input = { kind: 'bug', title: 'Once', requestId: 'r' };
    const [{ id }, again] = await Promise.all([agent.saveMemory(input), agent.saveMemory(input)]);
    expect(again.id).toBe(id);
    await agent.updateMemory(id, { importance: 5, requestId: 'u' });
    await agent.updateMemory(id, { importance: 1 });
    expect(await agent.updateMemory(id, { importance: 5, requestId: 'u' })).toMatchObject({ importance: 1 });

    const denied = { name: 'PermissionDeniedError' };
    await expect(agent.updateMemory(id, { status: 'approved' })).rejects.toMatchObject(denied);
    await expect(other.updateMemory(id, { title: 'Mine' })).rejects.toMatchObject(denied);
    await steward.updateMemory(id, { status: 'approved' });
    await expect(agent.updateMemory(id, { content: 'Changed' })).rejects.toMatchObject(denied);
    await expect(agent.importMemories('- {kind: bug, title: Once, content: Changed}')).rejects.toMatchObject(
      denied,
    );
    await expect(
      agent.importMemories('- {kind: bug, title: A}\n- {kind: bug, title: B, status: approved}'),
    ).rejects.toThrow(/^line 2: .* operator role/);
    expect(await steward.listMemories()).toMatchObject([{ title: 'Once', content: '' }]);

    for (const title of ['One task', 'Another task']) {
      const task = await steward.createTask({ title });
      expect(await agent.submitFeedback(task.id, title, { requestId: 'r' })).toMatchObject([{ title }]);
    }
  });

  test("clusters and projects see nothing of each other's memories", async () => {
    const [ours, neighbour, theirs] = await Promise.all([setUp(), setUp(), setUp({ cluster: 'other' })]);
    const { id } = await ours.save('Private lesson', { kind: 'invariant' });
    const task = await ours.steward.createTask({ title: 'Private lesson' });

    for (const { steward } of [neighbour, theirs]) {
      expect((await steward.searchMemories('private')).hits).toEqual([]);
      expect(await steward.exportMemories()).toBe('[]\n');
      const own = await steward.createTask({ title: 'Private lesson' });
      expect((await steward.getGuidance(own.id)).text).toBe('');
      expect(await steward.importMemories(`- {id: ${id}, kind: bug, title: Taken}`)).toMatchObject({
        created: 1,
      });
    }
    for (const call of [
      () => theirs.steward.getMemory(id),
      () => theirs.steward.updateMemory(id, { title: 'Taken' }),
      () => theirs.steward.getGuidance(task.id),
      () => theirs.steward.submitFeedback(task.id, 'Planted'),
      () => theirs.steward.forProject(ours.id).searchMemories('private'),
    ])
      await expect(call()).rejects.toMatchObject({ name: 'NotFoundError' });
    expect(titles(await ours.steward.listMemories())).toEqual(['Private lesson']);
  });
});
