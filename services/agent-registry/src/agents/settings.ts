import { InvalidInputError, limits } from '@steward/api';
import { field } from '@steward/service';
import { z } from 'zod';
import { isQueueTrigger, trigger } from '../triggers/trigger';
import { docsOptions } from './docs-options';

export const agentRole = field.oneOf(['director', 'worker', 'steward']);
export const workerMode = field.oneOf(['ephemeral', 'persistent']);
export const stewardFocus = field.oneOf(['merge', 'docs', 'recovery', 'cleanup', 'custom']);

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ values: field.list(item, 50) }).transform(({ values }) => values);
/** Empty text becomes null, which removes the setting. */
const removable = <Value extends z.ZodType>(value: Value) =>
  z.preprocess((given) => (given === '' ? null : given), value.nullable());
const answer = field.oneOf(['allow', 'deny', 'ask']);
const wait = field.integer(100, 7 * 24 * 3600_000);

export const settingsChange = z
  .object({
    workerMode,
    stewardFocus,
    provider: removable(field.oneOf(['claude-code', 'codex', 'opencode', 'acp', 'command'])),
    command: removable(field.requiredText(limits.note)),
    model: removable(field.reference),
    executable: removable(field.requiredText(1000)),
    fallbackExecutables: listOf(field.requiredText(1000)),
    permissions: z
      .object({ edit: answer, run: answer, fetch: answer, outside: answer, other: answer })
      .partial(),
    stuckAfterMs: wait,
    permissionTimeoutMs: wait,
    pool: removable(field.name),
    roleDefinitionRef: removable(field.reference),
    stopped: z.boolean(),
    maxConcurrentTasks: field.integer(0, limits.concurrentTasks),
    triggers: listOf(trigger),
    playbookId: removable(field.reference),
    options: z.record(field.reference, field.text(limits.note)),
  })
  .partial()
  .prefault({});

export type Role = z.output<typeof agentRole>;
export type SettingsChange = z.output<typeof settingsChange>;
export type AgentSettings = { [Name in keyof SettingsChange]: NonNullable<SettingsChange[Name]> };

export const settingNames = Object.keys(settingsChange.unwrap().shape) as (keyof AgentSettings)[];
const ofProgram = ['command', 'model', 'executable', 'fallbackExecutables'];
export const needModel = [
  'model',
  'executable',
  'fallbackExecutables',
  'permissions',
  'permissionTimeoutMs',
] as const;

const refuse = (name: string, problem: string) =>
  new InvalidInputError(`${name} ${problem}`, { field: name });

export function checkRole(role: Role, { workerMode, stewardFocus }: AgentSettings): void {
  if (workerMode && role !== 'worker') throw refuse('workerMode', 'is only for workers');
  if (stewardFocus && role !== 'steward') throw refuse('stewardFocus', 'is only for stewards');
}

/** The settings that result from a change, checked as a whole. */
export function applySettings(role: Role, current: AgentSettings, change: SettingsChange) {
  const switched = change.provider !== undefined && change.provider !== current.provider;
  // What was said of one provider's program means nothing to another's.
  const kept = settingNames.filter((name) => !(switched && ofProgram.includes(name)));
  const merged = overlay<AgentSettings>(
    Object.fromEntries(kept.map((name) => [name, current[name]])),
    change,
  );
  const settings = {
    ...merged,
    workerMode: merged.workerMode ?? (role === 'worker' ? ('ephemeral' as const) : undefined),
    provider: merged.provider ?? (merged.command ? ('command' as const) : undefined),
    permissions: change.permissions
      ? overlay(current.permissions ?? {}, change.permissions)
      : current.permissions,
    maxConcurrentTasks: merged.maxConcurrentTasks ?? 1,
    triggers: merged.triggers ?? [],
    options: changeOptions(
      change.playbookId === undefined || change.playbookId === current.playbookId ? current.options : {},
      change.options,
    ),
  };

  checkRole(role, settings);
  if (role === 'steward' && !settings.stewardFocus)
    throw refuse('stewardFocus', 'must be given for a steward');
  if (role !== 'steward' && settings.triggers.length > 0) throw refuse('triggers', 'are only for stewards');
  if (settings.stewardFocus !== 'custom' && settings.playbookId)
    throw refuse('playbookId', 'is only for a steward with the focus "custom"');
  if (settings.stewardFocus === 'docs') docsOptions(settings.options);
  else if (!settings.playbookId && Object.keys(settings.options).length > 0)
    throw refuse('options', 'are only for a docs steward, and for a custom steward with a playbook');
  if (settings.stewardFocus === 'merge' && settings.triggers.some((it) => isQueueTrigger(it) && it.condition))
    throw refuse('triggers', 'cannot give the merge queue a condition: it takes every change');
  const { provider, command, executable } = settings;
  if (!command && (provider === 'command' || (provider === 'acp' && !executable)))
    throw refuse('command', `must be given for the ${provider} provider`);
  const idle = !provider || provider === 'command' ? needModel.find((name) => change[name]) : undefined;
  if (idle) throw refuse(idle, 'needs one of the providers claude-code, codex, opencode and acp');
  return settings;
}

function changeOptions(current: Record<string, string> = {}, change: Record<string, string> = {}) {
  return Object.fromEntries(Object.entries({ ...current, ...change }).filter(([, value]) => value !== ''));
}

/** A value of null removes the current one, and undefined leaves it. */
function overlay<Values extends object>(
  current: Values,
  change: { [Name in keyof Values]?: unknown },
): Values {
  const given = Object.entries(change).filter(([, value]) => value !== undefined);
  return { ...current, ...Object.fromEntries(given.map(([name, value]) => [name, value ?? undefined])) };
}
