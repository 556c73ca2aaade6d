import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { present } from '@steward/api';
import { formatDuration } from '@steward/duration';
import { runCommand } from '@steward/process';
import { openAgent } from '../agent/agent';
import { masked } from '../agent/reporter';
import { agentProgram, withSteward, type Setting } from '../agent/setting';
import { endingOf } from '../session/providers';
import { retryWhileUnavailable, type Context } from '../../host';
import type { Workplace } from './workplace';

export interface Answer {
  /** `answered` if it ended its turn and reported nothing. `postponed` if its account is paused. */
  outcome: 'done' | 'blocked' | 'answered' | 'failed' | 'postponed';
  text: string;
  after?: string[];
}

interface Instruction {
  prompt: string;
  timeoutMs: number;
  env: Record<string, string>;
}

/** Has the steward's agent do one thing, in a conversation of its own. Throws if the run is stopped. */
export async function instruct(
  context: Context,
  place: Workplace,
  instruction: Instruction,
): Promise<Answer> {
  const { peers, machine } = context;
  const { turn, session, token, worktree, slot, signal, secrets, reporter } = place;
  const { projectId, agent } = turn;
  if (session.program?.provider === 'none') {
    const { hold } = present(
      (await retryWhileUnavailable(signal, () => peers.agents.getAgent({ project: projectId, agent }))).agent,
    );
    return hold
      ? { outcome: 'postponed', text: `${agent} is held, as ${hold}` }
      : { outcome: 'failed', text: `${agent} has no agent. Give it a --provider.` };
  }
  const [{ prompt }, settings] = await retryWhileUnavailable(signal, () =>
    Promise.all([
      peers.roles.buildAgentPrompt({ project: projectId, agent }),
      peers.mirror.getRunSettings({ projectId, purpose: 'agent' }),
    ]),
  );
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), instruction.timeoutMs);
  const setting: Setting = {
    session,
    token,
    secrets,
    reporter,
    signal: AbortSignal.any([signal, overdue.signal]),
    prompt: present(prompt),
    folders: [worktree.path, worktree.gitDir, slot.TMPDIR],
    process: {
      cwd: worktree.path,
      env: withSteward(context, { ...settings.env, ...slot, ...instruction.env }, projectId, token),
      sandbox: place.sandboxes.agent,
      recordsDir: machine.processes,
    },
  };
  const ask = agentProgram(session.program)
    ? converse(context, setting, instruction.prompt)
    : runScript(setting, place, instruction.prompt);
  const answer = await ask.finally(() => clearTimeout(timer));
  signal.throwIfAborted();
  const { report } = await retryWhileUnavailable(signal, () => peers.runState.getOutcome({ turn }));
  if (overdue.signal.aborted)
    return { outcome: 'failed', text: `The agent timed out after ${formatDuration(instruction.timeoutMs)}.` };
  if (!report || answer.outcome === 'postponed') return { ...answer, text: masked(answer.text, secrets) };
  return {
    outcome: report.outcome === 'done' ? 'done' : 'blocked',
    text: masked(report.summary, secrets),
    after: report.after,
  };
}

async function converse(context: Context, setting: Setting, prompt: string): Promise<Answer> {
  const agent = await openAgent(context, setting);
  const end =
    agent.outcome === 'opened'
      ? await agent.turn(setting.prompt.behaviors?.onStartup, prompt).finally(() => agent.close())
      : agent;
  if (end.outcome === 'ended') return { outcome: 'answered', text: end.text };
  const { outcome, note } = endingOf(end);
  return { outcome: outcome === 'postponed' ? outcome : 'failed', text: note };
}

async function runScript(setting: Setting, { folder }: Workplace, prompt: string): Promise<Answer> {
  const { session, process, secrets, signal, reporter } = setting;
  const file = join(folder, 'prompt.md');
  await writeFile(file, `${prompt}\n`);
  reporter.write('prompt', prompt);
  const result = await runCommand({
    ...process,
    command: present(session.program?.command),
    env: { ...process.env, STEWARD_PROMPT_FILE: file },
    secrets,
    signal,
    onOutput: (text) => reporter.write('output', text),
  });
  const isDone = result.outcome === 'exited' && result.exitCode === 0;
  return { outcome: isDone ? 'done' : 'blocked', text: result.output.trim() };
}
