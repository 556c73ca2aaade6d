import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { embed, models, requests, restart, script, secret, setUp, stack, titles } from './setup';

describe('vectors', () => {
  const answers = (steward, query, title) =>
    until(`"${query}" finds "${title}"`, async () => {
      const found = await steward.searchMemories(query);
      return found.mode === 'hybrid' && found.hits[0].memory.title === title && found;
    });

  test('a paraphrase is found, a refused text stalls no other, and a secret is never sent', async () => {
    const { steward, plain } = await setUp();
    const texts = ['Walk the dog', 'A poison pill', `Token ${secret}`, 'Wash the car', 'Mind the rain'];
    await steward.importMemories(JSON.stringify(texts.map((title) => ({ kind: 'bug', title }))));

    await answers(steward, 'puppy', 'Walk the dog');
    expect(await steward.getSearchStatus()).toMatchObject({
      mode: 'hybrid',
      source: 'endpoint',
      model: 'first',
    });
    expect(await plain.getSearchStatus()).toEqual({ mode: 'keyword', state: 'off', waiting: 0 });
    expect((await answers(steward, 'storm', 'Mind the rain')).notice).toMatch(/^2 of 5 memories .* refused/);
    expect(titles((await steward.searchMemories('pill')).hits)).toContain('A poison pill');
    expect(await plain.searchMemories('puppy')).toEqual({ hits: [], mode: 'keyword' });
    expect(JSON.stringify(requests)).not.toContain(secret);
    expect(requests.at(-1)!.authorization).toBe('Bearer key-1');
  });

  test('a failing or hanging endpoint loses no write and no search, and a new model embeds again', async () => {
    const { steward, save } = await setUp();
    const outages = [
      [() => 500, /HTTP 500/],
      [() => ({ data: 'nonsense' }), /makes no sense/],
      [() => new Promise(() => undefined), /did not answer in time/],
    ] as const;
    for (const [n, [reply, notice]] of outages.entries()) {
      script.embed = reply;
      await save(`Outage${n} dog`);
      const found = await steward.searchMemories(`outage${n}`);
      expect(found).toMatchObject({ mode: 'keyword', notice: expect.stringMatching(notice) });
      expect(titles(found.hits)).toEqual([`Outage${n} dog`]);
    }

    script.embed = embed;
    models.hangUp();
    await save('Wash the car');
    await answers(steward, 'automobile', 'Wash the car');
    await until('all have vectors', async () => !(await steward.searchMemories('automobile')).notice);

    // The second model's vector for a car is the first one's for rain.
    await restart(stack.processes.memory, { STEWARD_EMBEDDINGS_MODEL: 'second' });
    await answers(steward, 'automobile', 'Wash the car');
    expect(requests.some(({ body }) => body.model === 'second' && /Wash/.test(body.input))).toBe(true);
  });
});
