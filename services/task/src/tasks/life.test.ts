import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import {
  asUpdate,
  enter,
  moves,
  obstacleTo,
  stateOf,
  states,
  type Move,
  type Standing,
  type State,
} from './life';

const names = Object.keys(moves) as Move[];
const steps = names.flatMap((move) =>
  moves[move].from.map((from: State) => ({ move, from, to: moves[move].to })),
);

function reachedFrom(start: State, by = steps): Set<State> {
  const reached = new Set([start]);
  for (const state of reached) for (const { from, to } of by) if (from === state) reached.add(to);
  return reached;
}

const stepsOf = (mover: 'agent' | 'operator') =>
  steps.filter(({ move, from }) => !obstacleTo(move, from, mover));

test('every state can be reached, and a task can land from each', () => {
  expect(reachedFrom('open')).toEqual(new Set(states));
  expect(states.filter((state) => !reachedFrom(state).has('merged'))).toEqual([]);
});

test('only Steward takes a change towards the target', () => {
  expect([...reachedFrom('open', stepsOf('agent'))].sort()).toEqual([
    'done',
    'in_progress',
    'open',
    'pending',
  ]);
  expect(stepsOf('operator').filter(({ to }) => ['merging', 'awaiting_push', 'merged'].includes(to))).toEqual(
    [],
  );
});

test('nobody else can stop a landing, and an agent cannot bring back what was set aside', () => {
  expect(stepsOf('operator').filter(({ from }) => from === 'merging' || from === 'awaiting_push')).toEqual(
    [],
  );
  expect(
    stepsOf('agent').filter(({ from }) => ['deferred', 'cancelled', 'done', 'merged'].includes(from)),
  ).toEqual([]);
});

test('an obstacle names the move, and the state or the mover', () => {
  expect(obstacleTo('cancel', 'merging', 'steward')).toBe('the move "cancel" cannot start from "merging"');
  expect(obstacleTo('approve', 'awaiting_approval', 'agent')).toBe(
    'the move "approve" is not for an agent to make',
  );
  expect(obstacleTo('approve', 'awaiting_approval', 'operator')).toBeUndefined();
});

test('a record reads as the state that it has entered, whichever it was in', () => {
  for (const from of states) {
    for (const to of states) {
      const task: Standing = { status: 'open', merge: {} };
      enter(task, from);
      enter(task, to);
      expect([from, stateOf(task), task.resolution !== undefined]).toEqual([
        from,
        to,
        task.status === 'closed',
      ]);
    }
  }
});

test('a deferred task loses its place in the queue, and keeps the verdict that ejected it', () => {
  const queued: Standing = { status: 'review', merge: { status: 'testing' } };
  const ejected: Standing = { status: 'review', merge: { status: 'conflict' } };

  for (const task of [queued, ejected]) enter(task, 'deferred');

  expect(queued).toEqual({ status: 'deferred', merge: {} });
  expect(ejected).toEqual({ status: 'deferred', merge: { status: 'conflict' } });
});

test('an update matches only the states that its move starts from', () => {
  expect(asUpdate('claim')).toEqual({
    filter: { $or: [{ status: 'open' }] },
    set: { status: 'in_progress' },
  });
  expect(asUpdate('requeue', ['testing'])).toEqual({
    filter: { $or: [{ status: 'review', 'merge.status': 'testing' }] },
    set: { status: 'review', 'merge.status': 'pending' },
  });
});

const page = readFileSync(new URL('../../../../docs/concepts/tasks.md', import.meta.url), 'utf8');
const section = /^## A task's life$(.*?)^## /ms.exec(page)![1]!;

test('the drawing in the docs has exactly the moves that change a state', () => {
  const boxes = new Map<string, string[]>();
  const inside: string[] = [];
  const drawn: string[] = [];
  for (const line of /```mermaid\nflowchart TD\n(.*?)\n```/s.exec(section)![1]!.split('\n')) {
    const [, from, label, to] = /(\w+) -->\|(.+)\| (\w+)$/.exec(line) ?? [];
    const [word = '', box = ''] = line.trim().split(' ');
    if (from && label) {
      for (const state of boxes.get(from) ?? [from])
        drawn.push(...label.split(', ').map((move) => `${move}: ${state} to ${to}`));
    } else if (word === 'subgraph') inside.push(box);
    else if (word === 'end') inside.pop();
    else for (const name of inside) boxes.set(name, [...(boxes.get(name) ?? []), word]);
  }

  expect(drawn.sort()).toEqual(
    steps.flatMap(({ move, from, to }) => (from === to ? [] : `${move}: ${from} to ${to}`)).sort(),
  );
});

test('the docs say who may make each move', () => {
  const rows = [...section.matchAll(/^\| `(\w+)` +\| (\w+) /gm)].map(([, move, by]) => [move, by]);

  expect(rows).toEqual(names.map((move) => [move, moves[move].by]));
});
