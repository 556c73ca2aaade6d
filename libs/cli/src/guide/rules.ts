import type { Agent, FoundProvider, NewAgent } from '@steward/sdk';
import type { Choice } from '../input/prompt';

export const settingNames = {
  test: 'test command',
  setup: 'setup command',
  target: 'target branch',
  name: 'name',
};
export type Setting = keyof typeof settingNames;

/** The settings that Steward chose, since no flag gave them. */
export function settingsToConfirm(
  flags: Partial<Record<Setting, string>> & { forgeGate?: boolean },
): Setting[] {
  const unused = flags.forgeGate ? 'test' : undefined;
  return (Object.keys(settingNames) as Setting[]).filter((it) => flags[it] === undefined && it !== unused);
}

export type Remedy = 'test' | 'setup' | 'allowHost' | 'copy' | 'timeout' | 'retry' | 'skip';

/** What could mend these checks, the likeliest first. */
export function remediesFor(checks: { name: string; ok: boolean }[]): Choice<Remedy>[] {
  const failed = (name: string) => checks.some((it) => it.name === name && !it.ok);
  const [setup, gate] = [failed('setup'), failed('gate')];
  const remedies: [applies: boolean, Choice<Remedy>][] = [
    [failed('network'), { value: 'allowHost', label: 'Let the sandbox reach a host' }],
    [gate, { value: 'test', label: 'Change the test command' }],
    [setup || gate, { value: 'setup', label: 'Change the setup command' }],
    [setup || gate, { value: 'copy', label: 'Give it a file that git ignores', hint: 'such as .env' }],
    [gate, { value: 'timeout', label: 'Give it more time' }],
    [true, { value: 'retry', label: 'Try again', hint: 'it sees only what the origin has' }],
    [true, { value: 'skip', label: 'Go on, and mend it later' }],
  ];
  return remedies.flatMap(([applies, remedy]) => (applies ? [remedy] : []));
}

type Member = Pick<Agent, 'name' | 'role' | 'provider' | 'workerMode' | 'stewardFocus' | 'outside'>;
export type Job = 'director' | 'worker' | 'reviewer';

const does: Record<Job, (agent: Member) => boolean> = {
  director: ({ role }) => role === 'director',
  worker: ({ workerMode, outside }) => workerMode === 'ephemeral' && !outside,
  reviewer: ({ stewardFocus }) => stewardFocus === 'merge',
};

/** The jobs that no agent with a program does. */
export function openJobs(agents: Member[]): Job[] {
  return (Object.keys(does) as Job[]).filter((job) => !agents.some((it) => it.provider && does[job](it)));
}

export const WORKERS_AT_ONCE = 3;

/** An agent for the job, under a name that is free. */
export function agentFor(job: Exclude<Job, 'reviewer'>, provider: string, agents: Member[]) {
  const nameOf = (n: number) => (job === 'worker' ? `w${n}` : `director${n > 1 ? `-${n}` : ''}`);
  let number = 1;
  while (agents.some(({ name }) => name === nameOf(number))) number++;
  const capacity = job === 'worker' && { maxConcurrentTasks: WORKERS_AT_ONCE };
  return { name: nameOf(number), role: job, provider, ...capacity } satisfies NewAgent & { role: string };
}

export function describeProvider({ provider, title, state, problem, install = '' }: FoundProvider): string {
  if (state === 'not_installed') return `${title}: \`${install}\``;
  if (state === 'needs_adapter') return `${title} is installed, but its adapter is not: \`${install}\``;
  if (state !== 'ready') return problem ?? `${title} cannot work.`;
  // OpenCode starts without a login, so nothing shows whether it has one.
  return provider === 'opencode'
    ? `${title} is ready. Unless you have logged in, it uses its hosted models.`
    : `${title} is ready, and logged in.`;
}

/** The way out, where npm's own advice would be to become root. */
export function installAdvice(output: string): string | undefined {
  if (!/\bcode EACCES\b/.test(output)) return undefined;
  return 'If npm may not write to its global folder, run `npm config set prefix ~/.local` and add ~/.local/bin to your PATH, then run `steward down` and `steward init`.';
}

/** What to type first, and what for. `project` is needed where the current folder does not tell it. */
export function firstStep(agents: Member[], gateFails: boolean, project?: string): [string, string] {
  const flag = project ? ` --project ${/^[\w.-]+$/.test(project) ? project : JSON.stringify(project)}` : '';
  const open = openJobs(agents);
  if (gateFails)
    return ['Nothing lands until the check passes. Mend the cause, then run', `steward project check${flag}`];
  if (open.includes('worker'))
    return ['Land a branch of yours through the merge queue', `steward submit <branch> --wait${flag}`];
  if (open.includes('director'))
    return ['Give the workers a task', `steward task create --title "Add a missing test"${flag}`];
  return ['Give the director a goal', `steward goal "Find one untested function and test it" --wait${flag}`];
}
