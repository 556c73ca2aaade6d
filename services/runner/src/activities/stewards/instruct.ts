import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { present } from '@steward/api';
import { formatDuration } from '@steward/duration';
import { runCommand } from '@steward/process';
import { openAgent } from '../agent/agent';
import { masked } from '../agent/reporter';
import { agentContext, agentProgram, type AgentContext } from '../agent/context';
import { resultOfTurn } from '../session/results';
import { retryWhileUnavailable, type Context } from '../../host';
import type { RunContext } from './workspace';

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
export async function instruct(context: RunContext, instruction: Instruction): Promise<Answer> {
  const { peers, run, session, workspace, signal } = context;
  const { secrets } = workspace.shell;
  const { projectId, agent } = run;
  if (session.program?.provider === 'none') {
    const { hold } = present(
      (await retryWhileUnavailable(signal, () => peers.agents.getAgent({ project: projectId, agent }))).agent,
    );
    return hold
      ? { outcome: 'postponed', text: `${agent} is held, as ${hold}` }
      : { outcome: 'failed', text: `${agent} has no agent. Give it a --provider.` };
  }
  const { prompt } = await retryWhileUnavailable(signal, () =>
    peers.roles.buildAgentPrompt({ project: projectId, agent }),
  );
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), instruction.timeoutMs);
  const own = agentContext(
    context,
    workspace,
    { ...context, signal: AbortSignal.any([signal, overdue.signal]), prompt: present(prompt) },
    instruction.env,
  );
  const ask = agentProgram(session.program)
    ? converse(context, own, instruction.prompt)
    : runScript(own, workspace.folder, instruction.prompt);
  const answer = await ask.finally(() => clearTimeout(timer));
  signal.throwIfAborted();
  const { report } = await retryWhileUnavailable(signal, () => peers.runState.getOutcome({ run }));
  if (overdue.signal.aborted)
    return { outcome: 'failed', text: `The agent timed out after ${formatDuration(instruction.timeoutMs)}.` };
  if (!report || answer.outcome === 'postponed') return { ...answer, text: masked(answer.text, secrets) };
  return {
    outcome: report.outcome === 'done' ? 'done' : 'blocked',
    text: masked(report.summary, secrets),
    after: report.after,
  };
}

async function converse(context: Context, own: AgentContext, prompt: string): Promise<Answer> {
  const agent = await openAgent(context, own);
  const end =
    agent.outcome === 'opened'
      ? await agent.turn(own.prompt.behaviors?.onStartup, prompt).finally(() => agent.close())
      : agent;
  if (end.outcome === 'ended') return { outcome: 'answered', text: end.text };
  const { outcome, note } = resultOfTurn(end);
  return { outcome: outcome === 'postponed' ? outcome : 'failed', text: note };
}

async function runScript(own: AgentContext, folder: string, prompt: string): Promise<Answer> {
  const { session, shell, signal, reporter } = own;
  const file = join(folder, 'prompt.md');
  await writeFile(file, `${prompt}\n`);
  reporter.write('prompt', prompt);
  const result = await runCommand({
    ...shell,
    command: present(session.program?.command),
    env: { ...shell.env, STEWARD_PROMPT_FILE: file },
    signal,
    onOutput: (text) => reporter.write('output', text),
  });
  const isDone = result.outcome === 'exited' && result.exitCode === 0;
  return { outcome: isDone ? 'done' : 'blocked', text: result.output.trim() };
}
