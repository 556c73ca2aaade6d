import type { RunStep, RunTrigger } from '@steward/api/agent_registry/v1/run';
import type { RecordStepRequest } from '@steward/api/internal/agent_registry/v1/run';
import { formatDuration } from '@steward/duration';
import { judgeExit } from '@steward/playbook';
import { usefulPart } from '@steward/process';
import { stepPrompt } from '@steward/prompts';
import type { StepActivities } from '@steward/workflows';
import { retryWhileUnavailable } from '../../../host';
import { failure } from '../activity';
import { instruct } from '../instruct';
import { runInBash } from '../shell';
import { describeSubmission, submit, whyUnsaved } from '../submit';
import type { InWorkspace, RunContext } from '../workspace';
import { withTaskBranches, type StepResult } from './branches';
import { isFinished, loadStep } from './control';
import { readRunFiles, TOO_LARGE } from './files';

type Loaded = Awaited<ReturnType<typeof loadStep>>;

const OUTPUT_BYTES = 12 * 1024;
const REMARKS_LENGTH = 1500;

const hostsFor = (command: string) => (/\bupkeep +audit\b/.test(command) ? ['api.osv.dev:443'] : []);

const kept = (output: string) => usefulPart(output, OUTPUT_BYTES).replaceAll('\0', '').trim();

/** What commands have printed for the run's summary. Their output has its secrets masked. */
function remarksIn(steps: RunStep[]): string {
  const lines = steps.flatMap(({ kind, output = '' }) =>
    kind === 'command' ? [...output.matchAll(/^::summary::(.+)/gm)] : [],
  );
  return [...new Set(lines.map(([, text = '']) => text.trim()))].join(' ').slice(0, REMARKS_LENGTH);
}

export const playbookSteps: InWorkspace<StepActivities> = {
  runCommand: (context, index) =>
    runStep(context, index, async ({ playbook, step }, env) => {
      const { command = '', timeoutMs } = step;
      const result = await runInBash(context, { command, timeoutMs, env, hosts: hostsFor(command) });
      const output = kept(result.output);
      const late = `It timed out after ${formatDuration(timeoutMs)}. Set "timeout" in the front matter.`;
      if (result.outcome !== 'exited') return { output, failure: late };
      return { output, exitCode: result.exitCode, failure: judgeExit(playbook.content, step, index, result) };
    }),

  runInstruction: (context, index) =>
    runStep(context, index, async ({ playbook: { title }, trigger: event, step, ...loaded }, env) => {
      const prompt = stepPrompt({ ...loaded, title, event, index, instruction: step.instruction ?? '' });
      const { outcome, text } = await instruct(context, { prompt, timeoutMs: step.timeoutMs, env });
      const output = kept(text);
      if (outcome === 'postponed') throw failure(output, 'agentHeld');
      if (outcome === 'blocked') return { output, failure: 'The agent could not do it.' };
      if (outcome !== 'failed') return { output };
      return { output, failure: output.split('\n', 1).join('') || 'The agent failed.' };
    }),

  async submitChanges(context) {
    const { playbook, steps, trigger } = await loadStep(context, context.run, 0);
    const { agent, runId } = context.run;
    const change = await submit(context, {
      key: 'playbook',
      title: playbook.title,
      summary: `Made by ${agent} in ${runId}, from version ${playbook.version} of its playbook.`,
      series: trigger?.type === 'event' ? undefined : `${agent}/changes`,
    });
    const ran = steps.filter(({ status }) => status === 'completed').length;
    const skipped = ran < steps.length ? `, and skipped ${steps.length - ran}` : '';
    const summary = [
      `Ran ${ran} step${ran === 1 ? '' : 's'}${skipped}.`,
      describeSubmission('its changes', change),
      remarksIn(steps),
    ];
    return {
      status: change.problem ? 'failed' : 'completed',
      taskId: change.taskId,
      summary: summary.filter(Boolean).join(' '),
    };
  },
};

/** Records one try of a step, and a snapshot if it completes. */
async function runStep(
  context: RunContext,
  index: number,
  work: (loaded: Loaded, env: Record<string, string>) => Promise<StepResult>,
): Promise<void> {
  const { peers, run, session, workspace, shell, runDir, reporter, signal } = context;
  const loaded = await loadStep(context, run, index);
  const { state, begun, trigger, variables } = loaded;
  // Its runner may have been lost between recording it and saying so.
  if (isFinished(state)) return;
  if (workspace.setupProblem) {
    // After a crash, the step before may have broken the setup itself, and this one may be what repairs it.
    const last = loaded.steps.findLast(({ status }) => status === 'completed');
    if (last?.kind !== 'command' && last?.kind !== 'instruction') throw failure(workspace.setupProblem);
    reporter.write('notice', workspace.setupProblem);
  }
  // A step that has completed is recorded even while the runner stops, so that it is not run again.
  const record = (step: RunStep, saved?: Partial<RecordStepRequest>) =>
    retryWhileUnavailable(signal, () => peers.runState.recordStep({ run, session, index, step, ...saved }));

  await record({ ...begun, status: 'running' });
  reporter.write('notice', `Step ${index + 1}: ${begun.title}`);
  const began = performance.now();
  const env = {
    ...variables,
    ...eventEnvironment(trigger),
    STEWARD_RUN_ID: run.runId,
    STEWARD_RUN_DIR: runDir,
  };
  const result = await withTaskBranches(context, () => work(loaded, env));
  const ended = { ...begun, ...result, durationMs: Math.round(performance.now() - began) };

  async function fail(why: string): Promise<never> {
    await record({ ...ended, status: 'failed', failure: why });
    throw failure(why);
  }
  if (result.failure) return fail(result.failure);
  const files = (await readRunFiles(runDir)) ?? (await fail(TOO_LARGE));
  const { commit, problem, aside } = await workspace.snapshot(shell);
  // Another runner would go on without the edits that the snapshot lacks.
  if (problem) return fail(problem);
  const unsaved = await whyUnsaved(workspace.worktree, { aside });
  await record({ ...ended, status: 'completed' }, { commit, files, unsaved });
}

/** An event's data is given this way alone, and never becomes part of a command's text. */
function eventEnvironment(trigger: RunTrigger | undefined): Record<string, string> {
  const { event, data = {} } = trigger ?? {};
  if (!event) return {};
  const variables = Object.entries(data).map(
    ([name, value]) =>
      [`STEWARD_EVENT_${name.replace(/([a-z\d])([A-Z])/g, '$1_$2').toUpperCase()}`, value] as const,
  );
  return { ...Object.fromEntries(variables), STEWARD_EVENT: event, STEWARD_EVENT_JSON: JSON.stringify(data) };
}
