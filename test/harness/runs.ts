import type { AgentSettings } from '@steward/sdk';
import type { TestProject } from './project';
import { until } from './until';

export const on = (event: string, condition?: string) => ({ type: 'event', event, condition });
export const cron = (schedule: string, timezone?: string) => ({ type: 'cron', schedule, timezone });

/** A step that runs this script. */
export const command = (script: string) => `\`\`\`bash run\n${script}\n\`\`\``;

/** Registers a custom steward with a playbook of these steps, which find the project's `$SCRATCH`. */
export async function customSteward(
  { steward, scratch }: TestProject,
  name: string,
  steps: string[],
  { front = '', ...settings }: AgentSettings & { front?: string } = {},
) {
  const list = steps.map((step) => `1. ${step.replaceAll('\n', '\n   ')}`);
  const content = [`---\nvariables: { SCRATCH: ${scratch} }\n${front}\n---`, ...list].join('\n');
  const playbook = await steward.createPlaybook({ title: `Playbook of ${name}`, content });
  await steward.registerSteward({ name, stewardFocus: 'custom', playbookId: playbook.id, ...settings });
  return playbook;
}

/** Runs a steward now, and returns its report. */
export async function runNow({ steward }: TestProject, agent: string, options?: { dryRun?: boolean }) {
  return steward.waitForRun((await steward.runSteward(agent, options)).id);
}

/** Waits until a run waits at this step, counted from 1, and returns it. */
export function waitingAt({ steward }: TestProject, id: string, number: number) {
  return until(`${id} waits at step ${number}`, async () => {
    const run = await steward.getRun(id);
    const step = run.steps[number - 1];
    return run.status === 'waiting' && step?.status === 'waiting' && !step.answeredBy ? run : undefined;
  });
}

/** Waits until a steward has at least this many runs, none of them unfinished, and returns them oldest first. */
export function endedRuns({ steward }: TestProject, agent: string, count: number) {
  return until(`${count} runs of ${agent} have ended`, async () => {
    const runs = await steward.listRuns({ agent });
    return runs.length >= count && runs.every(({ endedAt }) => endedAt) ? runs.reverse() : undefined;
  });
}

/** Waits until a channel has a message that holds this text, and returns all that do. */
export function messagesWith({ steward }: TestProject, channel: string, text: string) {
  return until(`${channel} says "${text}"`, async () => {
    const found = (await steward.getChannelMessages(channel)).filter(({ content }) => content.includes(text));
    return found.length > 0 ? found : undefined;
  });
}
