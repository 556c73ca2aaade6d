import { expect, test } from '@jest/globals';
import type { Tracked } from './record';
import { workOfGoal, workOfTask, type Member, type WorkState } from './work';

test("a task's work is its fix's, and is undone by a revert that stands", () => {
  const merged = (_id: string, revertedBy?: string): Member => ({
    _id,
    status: 'closed',
    resolution: 'merged',
    revertedBy,
  });
  const stateOf = (...all: [Member, ...Member[]]) =>
    workOfTask(all[0], (id) => all.find((it) => it._id === id)).state;
  const root: Member = { _id: 'a', status: 'review', merge: { status: 'test_failed' }, fixId: 'b' };
  expect(stateOf(root, { _id: 'b', status: 'open' })).toBe('working');
  expect(stateOf(root, { _id: 'b', status: 'review', merge: { status: 'awaiting_approval' } })).toBe(
    'awaiting_approval',
  );
  expect(stateOf(merged('a', 'b'), { _id: 'b', status: 'review' })).toBe('landed');
  expect(stateOf(merged('a', 'b'), merged('b'))).toBe('reverted');
  expect(stateOf(merged('a', 'b'), merged('b', 'c'), merged('c'))).toBe('landed');
});

test("a change that is being fixed keeps its own pull request, and not its batch's", () => {
  const root: Member = {
    _id: 'a',
    status: 'review',
    merge: { status: 'rejected', pullRequestUrl: 'batch' },
    fixId: 'b',
  };
  const urlOf = (task: Member) => workOfTask(task, () => ({ _id: 'b', status: 'open' })).pullRequestUrl;
  expect([urlOf(root), urlOf({ ...root, pull: { url: 'own' } })]).toEqual([undefined, 'own']);
});

test('a goal has landed only when the director has answered and every task has ended well', () => {
  const stateOf = (record: Partial<Tracked>, ...states: WorkState[]) =>
    workOfGoal(
      { number: 7, ...record },
      states.map((state) => ({ state, listens: false })),
    ).state;
  expect(stateOf({}, 'landed', 'no_change')).toBe('landed');
  expect(stateOf({ awaited: { director: 'd', sequence: 1 } }, 'landed')).toBe('planning');
  expect(stateOf({}, 'landed', 'queued')).toBe('working');
  expect(stateOf({}, 'landed', 'cancelled')).toBe('cancelled');
  expect(stateOf({})).toBe('no_change');
});
