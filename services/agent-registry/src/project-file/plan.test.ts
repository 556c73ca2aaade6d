import { expect, test } from '@jest/globals';
import { AgentSettings } from '@steward/api/agent_registry/v1/agent';
import { conform, keyOf } from '@steward/project-file';
import { plan } from './plan';
import { agentFields, sections, sectionSchema } from './sections';
import { describe, type State } from './state';

const empty: State = {
  agents: new Map(),
  roles: new Map(),
  playbooks: new Map(),
  budgets: new Map(),
  pools: ['big'],
};
const scope = { cluster: 'c', projectId: 'p-1' };
const lint = '---\nvariables:\n  folder: src\n---\n1. Run: `true`\n';
const file = {
  agents: {
    coder: {
      role: 'worker',
      workerMode: 'ephemeral',
      provider: 'claude-code',
      model: 'big',
      fallbackExecutables: ['/bin/other'],
      permissions: { fetch: 'deny' },
      stuckAfter: '45m',
      pool: 'big',
      roleDefinition: 'Careful coder',
      maxConcurrentTasks: 2,
    },
    linter: {
      role: 'steward',
      stewardFocus: 'custom',
      maxConcurrentTasks: 1,
      triggers: [
        { type: 'cron', schedule: '0 2 * * *', timezone: 'Europe/Berlin' },
        { type: 'event', event: 'task_completed', condition: 'task.priority <= 2' },
      ],
      playbook: 'Lint (2)',
      options: { folder: 'lib' },
    },
  },
  roles: {
    'Careful coder': {
      role: 'worker',
      tags: ['a'],
      systemPrompt: 'Test first.',
      behaviors: { onStuck: 'Ask.' },
    },
  },
  playbooks: {
    Lint: { content: '1. Run: `true`\n' },
    'Lint (2)': { title: 'Lint', tags: ['b'], content: lint },
  },
  budgets: {
    project: { period: 'month', costUsd: 12.5 },
    agents: { coder: { period: 'day', tokens: 1000 } },
  },
};

async function apply(before: State, given, prune = false) {
  const { after, issues } = await plan(before, { scope, file: sections.parse(given), prune, by: 'admin' });
  return {
    after,
    described: JSON.parse(describe(after)),
    faults: issues.map(({ path, message }) => `${keyOf(path)} ${message}`),
  };
}
const { after: set } = await apply(empty, file);

test("every one of an agent's settings but `stopped` is a key of the file", () => {
  const names = Object.keys(AgentSettings.fromPartial({})).filter((name) => name !== 'stopped');
  expect(Object.keys(agentFields.shape).sort()).toEqual(names.map(agentFields.keyOf).sort());
});

test.each([false, true])(
  'a file is described as it was written, and changes no record again (prune: %s)',
  async (prune) => {
    const { after, described } = await apply(set, file, prune);

    expect(described).toEqual(file);
    for (const section of ['agents', 'roles', 'playbooks', 'budgets'])
      for (const [key, record] of set[section]) expect(after[section].get(key)).toBe(record);
  },
);

test('what a file leaves out stays, and a prune removes it only from the sections that the file has', async () => {
  const part = { agents: { coder: { provider: 'claude-code' } } };
  const guest = { ...set.agents.get('coder')!, name: 'guest', outside: true };
  const before = { ...set, agents: new Map(set.agents).set('guest', guest) };
  before.agents.set('coder', { ...set.agents.get('coder')!, stopped: true });

  expect((await apply(before, part)).described).toEqual(file);
  const { after, described } = await apply(before, part, true);
  expect(described).toEqual({
    ...file,
    agents: {
      coder: { role: 'worker', workerMode: 'ephemeral', provider: 'claude-code', maxConcurrentTasks: 1 },
    },
  });
  expect([after.agents.get('guest'), after.agents.get('coder')!.stopped]).toEqual([guest, true]);
});

test.each([
  [{ agents: { x: {} } }, 'agents.x.role must be given'],
  [{ agents: { coder: { role: 'director' } } }, 'agents.coder.role cannot change from worker'],
  [
    { agents: { coder: { pool: 'small' } } },
    'agents.coder.pool is "small", and the cluster has no such pool',
  ],
  [
    { agents: { linter: { playbook: 'Lnit' } } },
    'agents.linter.playbook is "Lnit", and no playbook is called that. Did you mean "Lint"?',
  ],
  [
    { agents: { linter: { options: { foldr: 'a' } } } },
    'agents.linter.playbook cannot be run: it has no variable "foldr"',
  ],
  [{ agents: { x: { role: 'worker', stewardFocus: 'docs' } } }, 'agents.x.stewardFocus is only for stewards'],
  [
    { playbooks: { New: { content: 'No steps' } } },
    'playbooks.New.content is refused: the playbook cannot be read',
  ],
  [
    { playbooks: { 'Lint (2)': { content: '1. Think' } } },
    'playbooks."Lint (2)".content could not be run by linter',
  ],
  [
    { budgets: { agents: { codr: { tokens: 1 } } } },
    'budgets.agents.codr is no agent. Did you mean "coder"?',
  ],
  [{ budgets: { agents: { linter: {} } } }, 'budgets.agents.linter.costUsd or tokens must be given'],
])('%j is refused', async (given, fault) => {
  expect((await apply(set, given)).faults).toEqual([expect.stringContaining(fault)]);
});

test('a budget goes with its agent, and one that the difference could not show stays', async () => {
  const before = { ...set, budgets: new Map(set.budgets).set('gone', set.budgets.get('coder')!) };
  const budgetsAfter = async (given) => [...(await apply(before, given, true)).after.budgets.keys()].sort();

  expect(await budgetsAfter({ agents: {} })).toEqual(['', 'gone']);
  expect(await budgetsAfter({ budgets: {} })).toEqual(['gone']);
});

test('a prune takes no role or playbook from an agent that stays', async () => {
  expect((await apply(set, { roles: {}, playbooks: {} }, true)).faults).toEqual([
    'roles leaves out "Careful coder", which coder uses',
    'playbooks leaves out "Lint (2)", which linter uses',
  ]);
});

test('a misspelled key is found within a trigger, and an empty value takes away what can be', () => {
  const agents = { a: { model: null, triggers: [{ type: 'cron', shedule: '@daily' }] } };
  const { data, issues } = conform({ agents }, sectionSchema());

  expect(data).toMatchObject({ agents: { a: { model: null } } });
  expect(issues).toEqual([
    { path: ['agents', 'a', 'triggers', '0', 'shedule'], message: expect.stringContaining('"schedule"') },
  ]);
});
