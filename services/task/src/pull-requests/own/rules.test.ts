import { expect, test } from '@jest/globals';
import { chainOf } from './list';
import { forgeWaitOf } from './record';
import { reportOf } from './report';

const url = 'https://forge.test/pull/1';
const admitted = { commit: 'c1', waitsFor: '' };

test.each([
  [{}, {}, undefined],
  [{}, { onForge: true }, 'it waits for its pull request to be opened'],
  [{ admission: { ...admitted, waitsFor: '#2' } }, {}, 'it waits for #2'],
  [{ pullKind: 'own', pullRequestUrl: url, admission: admitted }, { onForge: true }, undefined],
  [
    { pullKind: 'own', pullRequestUrl: url, admission: { ...admitted, commit: 'c0' } },
    {},
    'its pull request is being read',
  ],
  [{ pullKind: 'fork', pullRequestUrl: url, admission: admitted }, {}, undefined],
  [
    { pullKind: 'fork', pullRequestUrl: url, admission: admitted },
    { byAgents: true },
    expect.stringContaining('an approving review'),
  ],
  [
    { pullKind: 'fork', pullRequestUrl: url, admission: { ...admitted, approved: true } },
    { byAgents: true },
    undefined,
  ],
])('%j under %j waits: %s', (merge, reviewing, wait) => {
  expect(forgeWaitOf({ commit: 'c1', merge }, { onForge: false, byAgents: false, ...reviewing })).toEqual(
    wait,
  );
});

test("a fork's change is never published beneath another", () => {
  function published(pullKind: string) {
    const base = { task: { _id: 'base', merge: { pullKind } }, bases: [] };
    const top = { task: { _id: 'top', merge: { pullKind: 'own' } }, bases: [base.task] };
    return [base, top].map((it) => chainOf(new Map([['base', base]]), it).map(({ _id }) => _id));
  }

  expect(published('person')).toEqual([['base'], ['base', 'top']]);
  expect(published('fork')).toEqual([['base'], []]);
});

test("a failure's comment mentions its author, and the output mentions nobody and closes nothing", () => {
  const task = {
    _id: 't-1',
    status: 'review',
    merge: { status: 'test_failed', detail: 'ask @bo' },
    pull: { author: 'ann', excerpt: '```\n@cy fixes #3' },
  };

  const { state, comment } = reportOf(task, task);

  expect(state).toBe('failure');
  expect(comment.replace(/^````text\n.*\n````$/ms, '').match(/@\w+/g)).toEqual(['@ann']);
  expect(comment).not.toContain('fixes #3');
  expect(comment).toContain('/steward fix');
  expect(reportOf({ ...task, pull: { ...task.pull, fork: true } }, task).comment).not.toContain(
    '/steward fix',
  );
});
