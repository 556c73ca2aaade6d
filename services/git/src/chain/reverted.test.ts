import { describe, expect, test } from '@jest/globals';
import { land } from '../origin/land';
import { newProject, squash } from '../repository.fixture';
import { pinBranches } from '../work/offers';

describe.each(['squash', 'merge', 'rebase', 'hand'] as const)('a branch that landed by %s', (strategy) => {
  async function landed() {
    const { remote, origin, chain, base } = await newProject({ text: 'old' });
    const begun = await remote.commit('feature', [base], { scaffold: 'x', text: 'new' });
    const feature = await remote.commit('feature', [begun], { scaffold: null, added: 'x' });
    let tip = feature;
    if (strategy === 'hand') tip = await remote.commit('main', [base, feature], { text: 'new', added: 'x' });
    else {
      const [{ commit, tree }] = await chain(base, [feature], { ...squash, strategy });
      await land(origin, { target: 'main', base, tip: (tip = commit), tree });
    }
    const onMain = async (files, message?) =>
      (tip = await remote.commit('main', [tip], files, undefined, message));
    const submit = (branch) =>
      pinBranches(origin, 'main', [branch]).then(
        () => 'taken',
        ({ reason }) => reason,
      );
    return { remote, feature, onMain, submit, landing: tip };
  }
  const undo = { text: 'old', added: null };

  test('is refused once its work is undone, with a newer commit too, until it has merged that', async () => {
    const { remote, feature, onMain, submit } = await landed();
    await remote.commit('mended', [feature], { more: 'other' });
    expect([await submit('feature'), await submit('mended')]).toEqual(['taken', 'taken']);

    const undone = await onMain(undo);
    await remote.commit('merged', [feature, undone], { ...undo, more: 'other' });

    expect([await submit('feature'), await submit('mended'), await submit('merged')]).toEqual([
      'reverted',
      'reverted',
      'taken',
    ]);
  });

  test('is taken once it has merged the revert and brought the work back', async () => {
    const { remote, feature, onMain, submit } = await landed();
    const merged = await remote.commit('again', [feature, await onMain(undo)], undo);
    await remote.commit('again', [merged], { text: 'new', added: 'x' });

    expect(await submit('again')).toBe('taken');
  });

  test('is refused after a revert and later edits, and taken after edits alone or the revert of the revert', async () => {
    const { onMain, submit, landing } = await landed();
    await onMain({ text: 'newer' });
    expect(await submit('feature')).toBe('taken');

    const revert = await onMain({ text: 'older', added: null }, `Revert\n\nThis reverts commit ${landing}.`);
    expect(await submit('feature')).toBe('reverted');

    await onMain({ text: 'newer', added: 'x' }, `Reapply\n\nThis reverts commit ${revert}.`);
    expect(await submit('feature')).toBe('taken');
  });
});

test('a branch that forked from a commit of the target is taken after that commit is reverted', async () => {
  const { remote, origin, base } = await newProject({ text: 'old' });
  const fork = await remote.commit('main', [base], { text: 'new' });
  const work = await remote.commit('work', [fork], { more: 'other' });
  await remote.commit('main', [fork], { text: 'old' }, undefined, `Revert\n\nThis reverts commit ${fork}.`);

  expect(await pinBranches(origin, 'main', ['work'])).toMatchObject([{ commit: work }]);
});
