// What a file would make of a project's records. It reads and writes nothing.
import { isDeepStrictEqual } from 'node:util';
import { InvalidInputError, suggest } from '@steward/api';
import { readPlaybook } from '@steward/playbook';
import type { Issue, Path } from '@steward/project-file';
import { newId, validate } from '@steward/service';
import type { AgentRecord } from '../agents/agent';
import { newAgent } from '../agents/agents';
import { applySettings, checkRole, settingNames, type Role } from '../agents/settings';
import { budgetId, budgetTerms } from '../limits/budgets';
import { misfit } from '../playbooks/fit';
import { toVersion } from '../playbooks/playbooks';
import type { PlaybookRecord } from '../playbooks/record';
import type { BudgetRecord, RoleDefinitionRecord } from '../records';
import type { Scope } from '../scope';
import { agentFields, type Sections } from './sections';
import {
  describeAgent,
  describeBudget,
  describePlaybook,
  describeRole,
  isDeclared,
  PROJECT,
  type State,
} from './state';

export interface Request {
  scope: Scope;
  file: Sections;
  /** What a section of the file leaves out is removed, where it would otherwise stay. */
  prune: boolean;
  by: string;
}

type Entry<Section extends 'agents' | 'roles' | 'playbooks'> = NonNullable<Sections[Section]>[string];

const refuse = (field: string, message: string) => new InvalidInputError(`${field} ${message}`, { field });

/** In the result, a record that does not change is the very same object. */
export async function plan(before: State, request: Request): Promise<{ after: State; issues: Issue[] }> {
  const { file, prune } = request;
  const issues: Issue[] = [];
  const after = { ...before };

  async function section<Given, Stored>(
    pathOf: (key: string) => Path,
    given: [string, Given][] | undefined,
    records: Map<string, Stored>,
    make: (key: string, entry: Given, current?: Stored) => Stored | Promise<Stored>,
    describe: (record: Stored, key: string) => unknown,
  ): Promise<Map<string, Stored>> {
    const result = new Map(prune && given ? [] : records);
    for (const [key, entry] of given ?? []) {
      const current = records.get(key);
      try {
        const next = await make(key, entry, current);
        result.set(
          key,
          current && isDeepStrictEqual(describe(next, key), describe(current, key)) ? current : next,
        );
      } catch (error) {
        if (!(error instanceof InvalidInputError)) throw error;
        const { field = '', message } = error;
        const [name = '', ...inner] = field.split('.');
        const rest = message.startsWith(`${field} `)
          ? message.slice(field.length + 1)
          : `is refused: ${message}`;
        issues.push({ path: [...pathOf(key), agentFields.keyOf(name), ...inner], message: rest });
      }
    }
    return result;
  }

  const entriesOf = <Given>(given?: Record<string, Given>) => given && Object.entries(given);
  after.roles = await section(
    (key) => ['roles', key],
    entriesOf(file.roles),
    before.roles,
    (name, entry, current) => planRole(request, name, entry, current),
    describeRole,
  );
  // In the order of their numbers, which is the order in which they are then made.
  const playbooks = entriesOf(file.playbooks)?.sort(([a], [b]) =>
    a.localeCompare(b, 'en', { numeric: true }),
  );
  after.playbooks = await section(
    (key) => ['playbooks', key],
    playbooks,
    before.playbooks,
    (key, entry, current) => planPlaybook(request, key, entry, current),
    describePlaybook,
  );
  // An agent would be blamed for a role or a playbook that is at fault.
  if (issues.length > 0) return { after, issues };

  after.agents = await section(
    (key) => ['agents', key],
    entriesOf(file.agents),
    before.agents,
    (name, entry, current) => planAgent(request, after, name, entry, current),
    (agent) => [
      isDeclared(before, agent),
      agent.roleDefinitionRef,
      agent.playbookId,
      describeAgent(after, agent),
    ],
  );
  if (issues.length > 0) return { after, issues };
  for (const [name, agent] of before.agents)
    if (!isDeclared(before, agent) && !after.agents.has(name)) after.agents.set(name, agent);
  for (const agent of after.agents.values()) issues.push(...harmTo(agent, before, after));

  const { project, agents } = file.budgets ?? {};
  after.budgets = await section(
    (key) => (key === PROJECT ? ['budgets', 'project'] : ['budgets', 'agents', key]),
    file.budgets && entriesOf({ ...agents, ...(project && { [PROJECT]: project }) }),
    before.budgets,
    (name, entry, current) => planBudget(request, name, entry, current),
    describeBudget,
  );
  // A file shows a budget only with its agent. So one goes with that agent, and one that had none is left alone.
  for (const [name, budget] of before.budgets) {
    if (name === PROJECT || after.agents.has(name)) continue;
    if (before.agents.has(name)) after.budgets.delete(name);
    else after.budgets.set(name, budget);
  }
  for (const name of Object.keys(agents ?? {}).filter((it) => !after.agents.has(it)))
    issues.push({
      path: ['budgets', 'agents', name],
      message: `is no agent. ${suggest(name, [...after.agents.keys()])}`,
    });
  return { after, issues };
}

function roleOf(given: Role | undefined, current: { role: Role } | undefined): Role {
  const role = given ?? current?.role;
  if (!role) throw refuse('role', 'must be given: director, worker or steward');
  if (current && role !== current.role)
    throw refuse(
      'role',
      `cannot change from ${current.role}. Use another name, or remove the old one first.`,
    );
  return role;
}

function planRole(
  { scope, prune, by }: Request,
  name: string,
  entry: Entry<'roles'>,
  current?: RoleDefinitionRecord,
): RoleDefinitionRecord {
  const role = roleOf(entry.role, current);
  const kept = prune ? undefined : current;
  const { systemPrompt = '', workerMode, tags = [] } = { ...kept, ...entry };
  checkRole(role, { workerMode });
  const behaviors = Object.entries({ ...kept?.behaviors, ...entry.behaviors }).filter(([, text]) =>
    text.trim(),
  );
  const identity = current ?? { _id: newId('r'), ...scope, name, createdBy: by, createdAt: new Date() };
  return { ...identity, role, systemPrompt, workerMode, tags, behaviors: Object.fromEntries(behaviors) };
}

async function planPlaybook(
  { scope, prune, by }: Request,
  key: string,
  entry: Entry<'playbooks'>,
  current?: PlaybookRecord,
): Promise<PlaybookRecord> {
  const {
    title = current?.title ?? key,
    content = current?.content,
    tags = (prune ? undefined : current?.given.tags) ?? [],
  } = entry;
  if (title !== key && !(key.startsWith(title) && /^ \(\d+\)$/.test(key.slice(title.length))))
    throw refuse('title', 'is only for a second playbook of one title, whose key is "<title> (2)"');
  if (content === undefined) throw refuse('content', 'must be given');
  // Such a version is not read again, so a later and stricter parser cannot refuse what was exported.
  if (current?.content === content && current.title === title && isDeepStrictEqual(current.given.tags, tags))
    return current;
  const given = (await readPlaybook(content)).title === title ? undefined : title;
  const [id, version] = [current?.playbookId ?? newId('pb'), (current?.version ?? 0) + 1];
  return toVersion(scope, id, version, { title: given, content, tags, createdBy: by });
}

function named<Stored>(records: Map<string, Stored>, field: string, noun: string, key: string): Stored {
  const found = records.get(key);
  if (found) return found;
  throw refuse(field, `is "${key}", and no ${noun} is called that. ${suggest(key, [...records.keys()])}`);
}

function planAgent(
  { scope, prune, by }: Request,
  state: State,
  name: string,
  entry: Entry<'agents'>,
  current?: AgentRecord,
): AgentRecord {
  const role = roleOf(entry.role, current);
  const change = agentFields.toChange(entry);
  const { pool } = change;
  if (pool && !state.pools.includes(pool))
    throw refuse(
      'pool',
      `is "${pool}", and the cluster has no such pool. Pools are shared by its projects, so make it first with "steward pool set ${pool}".`,
    );
  change.playbookId &&= named(state.playbooks, 'playbookId', 'playbook', change.playbookId).playbookId;
  if (change.roleDefinitionRef) {
    const definition = named(state.roles, 'roleDefinitionRef', 'role definition', change.roleDefinitionRef);
    if (definition.role !== role)
      throw refuse('roleDefinitionRef', `is for a ${definition.role}, and this agent is a ${role}`);
    change.roleDefinitionRef = definition._id;
    if (!current || prune) change.workerMode ??= definition.workerMode;
  }
  const settings = applySettings(role, (prune ? { stopped: current?.stopped } : current) ?? {}, change);
  const playbook = [...state.playbooks.values()].find(({ playbookId }) => playbookId === settings.playbookId);
  const problem = playbook && misfit(playbook, settings, change.options ?? {});
  if (problem) throw refuse('playbookId', `cannot be run: ${problem}`);
  if (!current) return newAgent(scope, { name, role, createdBy: by }, settings);
  const unset = Object.fromEntries(settingNames.map((setting) => [setting, undefined]));
  return { ...current, ...unset, ...settings, outside: false, lastMiss: undefined };
}

/** What the file's roles and playbooks would do to an agent, which it need not mention. */
function harmTo(agent: AgentRecord, before: State, after: State): Issue[] {
  const [roleKey] = [...before.roles].find(([, { _id }]) => _id === agent.roleDefinitionRef) ?? [];
  const [key, old] = [...before.playbooks].find(([, it]) => it.playbookId === agent.playbookId) ?? [];
  const playbook = key === undefined ? undefined : after.playbooks.get(key);
  const missing = (section: string, name: string) => [
    { path: [section], message: `leaves out "${name}", which ${agent.name} uses` },
  ];
  if (roleKey !== undefined && !after.roles.has(roleKey)) return missing('roles', roleKey);
  if (key === undefined || playbook === old) return [];
  if (!playbook) return missing('playbooks', key);
  const problem = misfit(playbook, agent, {});
  return problem
    ? [{ path: ['playbooks', key, 'content'], message: `could not be run by ${agent.name}: ${problem}` }]
    : [];
}

function planBudget(
  { scope, prune }: Request,
  name: string,
  entry: Partial<BudgetRecord>,
  current?: BudgetRecord,
): BudgetRecord {
  const terms = validate(budgetTerms, { ...(!prune && current && describeBudget(current)), ...entry });
  return {
    _id: budgetId(scope, name),
    ...scope,
    agent: name || undefined,
    ...terms,
    outbox: current?.outbox ?? [],
  };
}
