import type { Init } from '@steward/api';
import type { Agent, AgentSettings } from '@steward/api/agent_registry/v1/agent';
import { formatDuration, parseDuration } from '@steward/duration';
import { FieldError } from '../api/transport';
import { listOf, type Values } from '../parts/field';

const defaults = {
  maxConcurrentTasks: '1',
  stuckAfterMs: '30m',
  permissionTimeoutMs: '10m',
  'permissions.edit': 'allow',
  'permissions.run': 'allow',
  'permissions.fetch': 'allow',
  'permissions.outside': 'ask',
  'permissions.other': 'ask',
};
const texts = [
  'workerMode',
  'stewardFocus',
  'provider',
  'command',
  'model',
  'executable',
  'pool',
  'roleDefinitionRef',
  'playbookId',
] as const;
const ofProgram = ['command', 'model', 'executable', 'fallbackExecutables'];

const prefixed = (prefix: string, record: object = {}) =>
  Object.entries(record as Values).map(([name, value]) => [prefix + name, value] as const);

/** The fields whose names start with `prefix`, without it. */
export const under = (prefix: string, values: Values): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value = '']) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
    ),
  );

/** An agent's settings as a form's values, with the default of each that is not set. */
export function valuesOf(agent: Partial<Agent>): Values {
  const entries = [
    ...texts.map((name) => [name, agent[name]] as const),
    ...prefixed('permissions.', agent.permissions),
    ...prefixed('options.', agent.options),
    ...prefixed('', {
      fallbackExecutables: agent.fallbackExecutables?.join('\n'),
      maxConcurrentTasks: agent.maxConcurrentTasks?.toString(),
      stuckAfterMs: agent.stuckAfterMs && formatDuration(agent.stuckAfterMs),
      permissionTimeoutMs: agent.permissionTimeoutMs && formatDuration(agent.permissionTimeoutMs),
    }),
  ];
  return { ...defaults, ...Object.fromEntries(entries.filter(([, value]) => value)) };
}

function durationIn(values: Values, name: 'stuckAfterMs' | 'permissionTimeoutMs'): number | undefined {
  if (values[name] === undefined) return undefined;
  const ms = parseDuration(values[name].trim() || defaults[name]);
  if (ms !== undefined && ms >= 100 && ms <= 7 * 86_400_000) return ms;
  throw new FieldError(name, 'Write a duration such as 90s, 30m or 2h, of at most 7d.');
}

/** The change that leaves an agent as the form shows it: what was edited, and what such an edit would reset. */
export function changeOf(shown: Values, edited: Values, agent?: Agent): Init<AgentSettings> {
  const change = { ...edited };
  const resend = (names: string[]) =>
    Object.assign(change, ...names.map((it) => shown[it] && { [it]: shown[it] })) as Values;
  if (!agent) resend(['workerMode', 'stewardFocus', 'provider', 'playbookId']);
  if ('provider' in change) resend(ofProgram);
  if ('stewardFocus' in change || 'playbookId' in change) {
    for (const [name] of prefixed('options.', agent?.options)) change[name] = '';
    resend(Object.keys(shown).filter((it) => it.startsWith('options.')));
    if (agent?.playbookId && !shown.playbookId) change.playbookId = '';
  }
  const permissions = under('permissions.', change);
  const { fallbackExecutables, maxConcurrentTasks } = change;
  return {
    ...Object.fromEntries(texts.map((name) => [name, change[name]?.trim()])),
    fallbackExecutables:
      fallbackExecutables === undefined ? undefined : { values: listOf(fallbackExecutables) },
    maxConcurrentTasks: maxConcurrentTasks === undefined ? undefined : Number(maxConcurrentTasks),
    stuckAfterMs: durationIn(change, 'stuckAfterMs'),
    permissionTimeoutMs: durationIn(change, 'permissionTimeoutMs'),
    permissions: Object.keys(permissions).length > 0 ? permissions : undefined,
    options: under('options.', change),
  };
}
