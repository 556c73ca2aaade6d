import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { judge, mayWorkUnasked } from './policy';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-policy-')));
const work = join(dir, 'work');
mkdirSync(work);
symlinkSync(dir, join(work, 'link'));
afterAll(() => rmSync(dir, { recursive: true }));

test.each([
  ['an edit in the worktree', { kind: 'edit', paths: ['work/new/a.ts'] }, {}, 'edit: allow'],
  [
    'an edit in a folder whose name only starts alike',
    { kind: 'edit', paths: ['work-2/a.ts'] },
    {},
    'outside: ask',
  ],
  ['an edit through a link that leads out', { kind: 'edit', paths: ['work/link/a.ts'] }, {}, 'outside: ask'],
  ['a move that ends outside', { kind: 'move', paths: ['work/a', 'a'] }, {}, 'outside: ask'],
  ['a read outside', { kind: 'read', paths: ['key'] }, { outside: 'deny' }, 'outside: deny'],
  [
    'an edit outside, when only edits need asking',
    { kind: 'edit', paths: ['a'] },
    { edit: 'ask', outside: 'allow' },
    'edit: ask',
  ],
  ['an edit outside, when edits are denied', { kind: 'edit', paths: ['a'] }, { edit: 'deny' }, 'edit: deny'],
  ["a command that leaves its program's sandbox", { kind: 'execute', beyondSandbox: true }, {}, 'run: allow'],
  ['an unknown tool', { kind: 'telepathy' }, {}, 'other: ask'],
  ['one of our tools', { kind: 'other', isStewardTool: true }, { other: 'deny' }, 'free: allow'],
])('%s', (_, { paths = [], ...request }, policy, expected) => {
  const { kind, answer } = judge({ ...request, paths: paths.map((path) => join(dir, path)) }, policy, [work]);

  expect(`${kind}: ${answer}`).toBe(expected);
});

test('in a sandbox, an agent works unasked only if its policy adds no question', () => {
  expect([mayWorkUnasked({}, true), mayWorkUnasked({ other: 'ask' }, true)]).toEqual([true, false]);
});
