import { expect, test } from '@jest/globals';
import { newProject } from '../repository.fixture';
import { plainMerge, plainRebase } from './heads';

test("a forge's rebase is foreseen, where it gives the merge's files and where it does not", async () => {
  const { branch, base, origin, mirror, inMirror } = await newProject({ a: 'old', b: 'old' });
  const target = await branch({ a: 'new' });
  const twoEdits = await branch({ b: 'newer' }, await branch({ b: 'new' }));
  const copied = await branch({ a: 'new' });
  const takenBack = await branch({ a: 'old', b: 'new' }, copied);
  const clashing = await branch({ a: 'old' }, await branch({ a: 'other' }));
  await origin.fetch();
  const isAsMerged = async (head: string, onto = target) =>
    (await plainRebase(mirror, onto, head)) === (await plainMerge(mirror, onto, head));

  expect([await isAsMerged(twoEdits), await isAsMerged(takenBack, base)]).toEqual([true, true]);
  expect(await inMirror.git('show', `${await plainMerge(mirror, target, takenBack)}:a`)).toBe('new');
  expect(await inMirror.git('show', `${await plainRebase(mirror, target, takenBack)}:a`)).toBe('old');
  expect(await plainRebase(mirror, target, clashing)).toBeUndefined();
});
