import { isMapping, type Mapping } from '@steward/project-file';
import type { ClientSession } from 'mongodb';
import type { AgentRecord } from '../agents/agent';
import { needModel } from '../agents/settings';
import type { PlaybookRecord } from '../playbooks/record';
import type { BudgetRecord, RoleDefinitionRecord } from '../records';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { agentFields } from './sections';

/** A project's records, by their keys in its file. */
export interface State {
  agents: Map<string, AgentRecord>;
  roles: Map<string, RoleDefinitionRecord>;
  /** The newest version of each. */
  playbooks: Map<string, PlaybookRecord>;
  /** By agent, and the project's under `PROJECT`. */
  budgets: Map<string, BudgetRecord>;
  /** The cluster's. */
  pools: string[];
}

export const PROJECT = '';

export async function readState(store: Store, scope: Scope, session: ClientSession): Promise<State> {
  const agents = await store.agents.find(scope, { session }).toArray();
  const roles = await store.roleDefinitions.find(scope, { session }).toArray();
  const budgets = await store.budgets.find(scope, { session }).toArray();
  const pools = await store.pools.find({ cluster: scope.cluster }, { session }).toArray();
  const playbooks = await store.playbooks
    .aggregate<{ newest: PlaybookRecord }>(
      [
        { $match: { ...scope, removed: { $exists: false } } },
        {
          $group: {
            _id: '$playbookId',
            since: { $min: '$createdAt' },
            newest: { $top: { sortBy: { version: -1 }, output: '$$ROOT' } },
          },
        },
        { $sort: { since: 1, _id: 1 } },
      ],
      { session },
    )
    .toArray();
  return {
    agents: new Map(agents.map((agent) => [agent.name, agent])),
    roles: new Map(roles.map((role) => [role.name, role])),
    playbooks: byTitle(playbooks.map(({ newest }) => newest)),
    budgets: new Map(budgets.map((budget) => [budget.agent ?? PROJECT, budget])),
    pools: pools.map(({ name }) => name),
  };
}

/** Titles need not be unique. The later ones of a title are numbered. */
function byTitle(oldestFirst: PlaybookRecord[]): Map<string, PlaybookRecord> {
  const titles = new Set(oldestFirst.map(({ title }) => title));
  const keyed = new Map<string, PlaybookRecord>();
  for (const playbook of oldestFirst) {
    let key = playbook.title;
    for (let number = 2; keyed.has(key) || (key !== playbook.title && titles.has(key)); number++)
      key = `${playbook.title} (${number})`;
    keyed.set(key, playbook);
  }
  return keyed;
}

/** An agent that joined by claiming a task is no part of the setup, unless somebody has given it a budget. */
export function isDeclared({ budgets }: State, { name, outside }: AgentRecord): boolean {
  return !outside || budgets.has(name);
}

const byKey = <Value>([a]: [string, Value], [b]: [string, Value]) => (a < b ? -1 : 1);

function mappingOf<Value>(
  entries: Iterable<[string, Value]>,
  describe: (value: Value, key: string) => unknown,
): Mapping {
  return Object.fromEntries([...entries].sort(byKey).map(([key, value]) => [key, describe(value, key)]));
}

function withoutEmpty(mapping: Mapping): Mapping {
  const isEmpty = (value: unknown) =>
    typeof value === 'object' ? Object.keys(value ?? {}).length === 0 : value === undefined;
  return Object.fromEntries(
    Object.entries(mapping)
      .map(
        ([key, value]) =>
          [
            key,
            isMapping(value) ? withoutEmpty(mappingOf(Object.entries(value), (it) => it)) : value,
          ] as const,
      )
      .filter(([, value]) => !isEmpty(value)),
  );
}

export function describeAgent(state: State, agent: AgentRecord): Mapping {
  const { role, provider, options = {}, triggers = [] } = agent;
  const [playbookKey, playbook] =
    [...state.playbooks].find(([, it]) => it.playbookId === agent.playbookId) ?? [];
  const variables = playbook?.variables.map(({ name }) => name);
  // What an earlier provider or playbook left behind has no effect, and a new agent would be refused for it.
  const idle = provider && provider !== 'command' ? [] : needModel.map((name) => [name, undefined] as const);
  const settings = {
    ...agent,
    ...Object.fromEntries(idle),
    options: Object.fromEntries(
      Object.entries(options).filter(([name]) => variables?.includes(name) ?? true),
    ),
    triggers: triggers.map((trigger) => withoutEmpty({ ...trigger })),
    playbookId: playbookKey,
    roleDefinitionRef: [...state.roles.values()].find(({ _id }) => _id === agent.roleDefinitionRef)?.name,
  };
  return withoutEmpty({ role, ...agentFields.toFile(settings) });
}

export function describeRole({
  role,
  workerMode,
  tags,
  systemPrompt,
  behaviors,
}: RoleDefinitionRecord): Mapping {
  return withoutEmpty({ role, workerMode, tags, systemPrompt, behaviors });
}

export function describePlaybook({ title, given, content }: PlaybookRecord, key: string): Mapping {
  return withoutEmpty({ title: key === title ? undefined : title, tags: given.tags, content });
}

export function describeBudget({ period, costUsd, tokens }: BudgetRecord): Mapping {
  return withoutEmpty({ period, costUsd, tokens });
}

/** The sections as a file has them. The same setup always gives the same text. */
export function describe(state: State): string {
  const agents = new Map([...state.agents].filter(([, agent]) => isDeclared(state, agent)));
  const project = state.budgets.get(PROJECT);
  return JSON.stringify({
    agents: mappingOf(agents, (agent) => describeAgent(state, agent)),
    roles: mappingOf(state.roles, describeRole),
    playbooks: mappingOf(state.playbooks, describePlaybook),
    budgets: {
      project: project && describeBudget(project),
      agents: mappingOf(
        [...state.budgets].filter(([name]) => agents.has(name)),
        describeBudget,
      ),
    },
  });
}
