import { expect, test } from '@jest/globals';
import { land } from '../origin/land';
import { newProject, squash } from '../repository.fixture';

const rebase = { ...squash, strategy: 'rebase' as const };
const lines = (edits = {}) =>
  Array.from({ length: 20 }, (_, index) => `${edits[index] ?? `line ${index}`}\n`).join('');

async function history(files) {
  const project = await newProject(files);
  return {
    ...project,
    commit: (message, parents, edits, author?) =>
      project.remote.commit('work', parents, edits, author, message),
    /** Each commit's subject and files, oldest first. */
    log: async (from, { commit }) =>
      (await project.inMirror.git('log', '--reverse', '--name-only', '--format=>%s', `${from}..${commit}`))
        .split('>')
        .slice(1)
        .map((entry) => entry.trim().replace(/\n+/g, ' ')),
  };
}

test('each commit keeps its message, author, date and difference, and a fixup joins its own', async () => {
  const { remote, commit, chain, log, inMirror, base } = await history({
    text: lines(),
    old: lines({ 5: 'old' }),
  });
  const one = await commit('one\n\nWhy.\n\nRefs: #1\n', [base], { text: lines({ 0: 'one' }) }, 'Ada');
  const known = await commit('known', [one], { picked: 'x' });
  const two = await commit('two', [known], { old: lines({ 5: 'old', 6: 'two' }) }, 'Bob');
  const empty = await commit('release', [two], {});
  const fixup = await commit('fixup! one', [empty], { more: 'x' }, 'Ada');
  const tip = await remote.commit('main', [base], {
    text: lines({ 19: 'main' }),
    old: null,
    new: lines({ 5: 'old' }),
    picked: 'x',
  });

  const [link] = await chain(tip, [fixup], rebase);

  expect(await log(tip, link)).toEqual(['one more text', 'two new', 'release']);
  const show = (id) => inMirror.git('show', '-s', '--format=%an %ae %aI%n%B', id);
  expect(await show(`${link.commit}~2`)).toBe(
    `${await show(one)}Steward-Task: ${link.taskId}\nSteward-Source: ${one}\n`,
  );
  expect(link.tree).toBe((await chain(tip, [fixup]))[0].tree);
});

test('a conflict that the branch settled in a merge leaves no marker and no merge', async () => {
  const { remote, commit, chain, log, inMirror, base } = await history({ text: lines() });
  const one = await commit('one', [base], { text: lines({ 0: 'one' }), a: 'first' });
  const tip = await remote.commit('main', [base], { text: lines({ 0: 'main' }) });
  const merge = await commit('Merge main', [one, tip], { text: lines({ 0: 'both' }), evil: 'x' });
  const two = await commit('two', [merge], { a: 'second' });

  const [link] = await chain(tip, [two], rebase);

  expect(await log(tip, link)).toEqual(['one a text', 'two a evil']);
  expect(await inMirror.git('show', `${link.commit}^:text`, `${link.commit}^:a`)).toBe(
    `${lines({ 0: 'both' })}first`,
  );
  expect(link.tree).toBe(await inMirror.git('rev-parse', `${two}^{tree}`));
});

test('a branch on one that was rebased brings only its own commits, and the lower counts as landed', async () => {
  const { origin, commit, chain, log, base } = await history({ text: lines() });
  const lower = await commit('two', [await commit('one', [base], { a: 'a' })], {
    text: lines({ 0: 'lower' }),
  });
  const upper = await commit('four', [await commit('three', [lower], { text: lines({ 0: 'upper' }) })], {
    b: 'b',
  });
  const together = await chain(base, [lower, upper], rebase);
  const [{ commit: tip, tree }] = together;
  await land(origin, { target: 'main', base, tip, tree });

  const [again, link] = await chain(tip, [lower, upper], rebase);

  expect(again).toMatchObject({ outcome: 'empty', onTarget: true });
  expect(link).toEqual(together[1]);
  expect(await log(base, link)).toEqual(['one a', 'two text', 'three text', 'four b']);
});

test('a merge commit does not repeat the subject of a commit beneath it', async () => {
  const { commit, chain, log, base } = await history({ a: 'a' });

  const [link] = await chain(base, [await commit('feat: b', [base], { b: 'b' })], {
    ...squash,
    strategy: 'merge',
  });

  expect(await log(base, link)).toEqual(['feat: b b', "Merge branch 'work'"]);
});
