import { expect, test } from '@jest/globals';
import { findStacks } from './stacks';

/** Takes submissions in order, each as a change's name and its commits, tip first. */
function stacksOf(submissions: string[], landed: Parameters<typeof findStacks>[1] = []) {
  const open = new Map();
  submissions.forEach((text, index) => {
    const [id, ...commits] = text.split(/:? /);
    const submitted = [...(open.get(id)?.submitted ?? []), { commit: commits[0], arrival: index + 1 }];
    open.set(id, { id, submitted, commits, queued: true });
  });
  return Object.fromEntries(findStacks([...open.values()], landed));
}

test.each([
  [['A: a2 a1', 'B: b a2 a1', 'C: c b a2 a1', 'D: d']],
  [['C: c b a2 a1', 'D: d', 'B: b a2 a1', 'A: a2 a1']],
])('each change of a stack stands on the one below it, in any order: %j', (submissions) => {
  expect(stacksOf(submissions)).toEqual({
    A: { on: [], beneath: [], own: ['a2', 'a1'] },
    B: { on: ['A'], beneath: ['a2', 'a1'], own: ['b'] },
    C: { on: ['B'], beneath: ['b', 'a2', 'a1'], own: ['c'] },
    D: { on: [], beneath: [], own: ['d'] },
  });
});

test.each([
  ['the same commit under a second name', ['A: a2 a1', 'B: a2 a1']],
  ['a branch from the middle of another', ['A: a3 a2 a1', 'B: b a1']],
  ['a branch on a version that has been added to', ['A: a1', 'B: b a1', 'A: fix a1']],
  ['an earlier version under a second name', ['A: a1', 'A: fix a1', 'B: a1']],
  ['an older task that takes over a commit', ['B: b', 'A: a1', 'B: a1']],
])('%s waits for the first', (_, submissions) => {
  const { A, B } = stacksOf(submissions);
  expect([A!.on, B!.on, B!.replaced]).toEqual([[], ['A'], undefined]);
});

test('a merge of two branches stands on both', () => {
  expect(stacksOf(['A: a', 'B: b', 'C: merge a b']).C!.on).toEqual(['A', 'B']);
});

test('a commit that was rewritten stays with its change, also once that has landed', () => {
  expect(stacksOf(['A: old', 'B: b old', 'A: new']).B).toMatchObject({
    on: ['A'],
    replaced: { commit: 'old', of: 'A', landed: false },
  });
  const landed = [{ id: 'A', commits: ['new'], replaced: [{ commit: 'old', arrival: 0 }] }];
  expect(stacksOf(['B: b old', 'C: old'], landed)).toMatchObject({
    B: { on: [], replaced: { commit: 'old', of: 'A', landed: true } },
    C: { on: [], replaced: { commit: 'old', of: 'A', landed: true } },
  });
});

test('a change that is rebased off another leaves both free', () => {
  expect(stacksOf(['A: a', 'B: b a', 'C: c a', 'B: b2'])).toEqual({
    A: { on: [], beneath: [], own: ['a'] },
    B: { on: [], beneath: [], own: ['b2'] },
    C: { on: ['A'], beneath: ['a'], own: ['c'] },
  });
});

test('two branches on one that was squashed do not wait for each other', () => {
  expect(stacksOf(['B: b a2 a1', 'C: c a2 a1'], [{ id: 'A', commits: ['a2', 'a1'], replaced: [] }])).toEqual({
    B: { on: [], beneath: [], own: ['b'] },
    C: { on: [], beneath: [], own: ['c'] },
  });
});
