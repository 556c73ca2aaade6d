import { present } from '@steward/api';
import type { RunStep } from '@steward/api/agent_registry/v1/run';
import type { LoadRunResponse, RunFile } from '@steward/api/internal/agent_registry/v1/run';
import { stepPrompt } from '@steward/prompts';
import type { RunEnding, RunInput } from '@steward/workflows';
import { shellOf } from '../bash';
import { submitChanges } from '../submit';
import { inWorkplace, type Workplace } from '../workplace';
import { pause, retryWhileUnavailable, type Context } from '../../../host';
import { readRunFiles, TOO_LARGE, writeRunFiles } from './files';
import { eventEnvironment, runCommandStep, runInstructionStep } from './step';

/** A step may be what brings its runner down, and with it other tasks' sessions. */
const MOST_CRASHES = 3;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

/** Runs the steps that have not completed, in a worktree as the last one that did left it. */
export function runPlaybook(context: Context, turn: RunInput, signal: AbortSignal): Promise<RunEnding> {
  let loading: Promise<LoadRunResponse> | undefined;
  // Read only once the session is ours, when the runner that had it before can record nothing more.
  const load = () =>
    (loading ??= retryWhileUnavailable(signal, () => context.peers.runState.loadRun({ turn })));

  return inWorkplace(context, turn, { signal, commit: async () => (await load()).commit }, async (place) => {
    const loaded = await load();
    const [{ steps, trigger }, { title, version }] = [present(loaded.run), present(loaded.playbook)];
    // A step may have broken the setup itself, and a later one may be what repairs it.
    if (place.setupProblem && steps[0]?.status !== 'completed')
      return { status: 'failed', summary: place.setupProblem };
    await writeRunFiles(place.runDir, loaded.files);
    for (const [index, { status }] of steps.entries()) {
      const ending = status === 'completed' ? undefined : await runStep(context, place, loaded, index);
      if (ending) return ending;
    }

    const summary = `Made by ${turn.agent} in ${turn.runId}, from version ${version} of its playbook.`;
    const series = trigger?.type === 'event' ? undefined : `${turn.agent}/changes`;
    const { taskId, behind, problem } = await submitChanges(context, place, {
      key: 'playbook',
      title,
      summary,
      series,
    });
    if (problem) return { status: 'failed', summary: `Its changes could not be submitted. ${problem}` };
    const done = `Ran ${steps.length} step${steps.length === 1 ? '' : 's'}`;
    if (behind)
      return {
        status: 'completed',
        summary: `${done}. Its changes were not submitted, as an earlier run's still wait in ${behind}.`,
      };
    return {
      status: 'completed',
      taskId,
      summary: taskId ? `${done}, and submitted the changes as ${taskId}.` : `${done}.`,
    };
  });
}

/** Undefined if it completed. */
async function runStep(
  context: Context,
  place: Workplace,
  loaded: LoadRunResponse,
  index: number,
): Promise<RunEnding | undefined> {
  const { turn, session, workspace, reporter, signal, runDir } = place;
  const [{ steps, trigger }, playbook] = [present(loaded.run), present(loaded.playbook)];
  const step = present(playbook.steps[index]);
  const { title, kind } = step;
  const env = {
    ...loaded.variables,
    ...eventEnvironment(trigger),
    STEWARD_RUN_ID: turn.runId,
    STEWARD_RUN_DIR: runDir,
  };
  const store = (state: RunStep, saved?: { commit: string; files: RunFile[] }) =>
    // A step that has completed is recorded even while the runner stops, so that it is not run again.
    retryWhileUnavailable(signal, () =>
      context.peers.runState.recordStep({
        turn,
        generation: session.generation,
        index,
        step: (steps[index] = state),
        ...saved,
      }),
    );

  const { status, tries } = present(steps[index]);
  if (status === 'running' && tries >= MOST_CRASHES && session.generation > MOST_CRASHES)
    return {
      status: 'failed',
      summary: `Step ${index + 1} ("${title}") failed. Its runner was lost ${MOST_CRASHES} times.`,
    };

  for (let retries = 0; ; retries++) {
    signal.throwIfAborted();
    const begun = { title, kind, status: 'running', output: '', tries: present(steps[index]).tries + 1 };
    await store(begun);
    reporter.write('notice', `Step ${index + 1}: ${title}`);
    const began = performance.now();
    const { postponed, ...result } =
      kind === 'command'
        ? await runCommandStep(context, place, step, env)
        : await runInstructionStep(
            context,
            place,
            step,
            env,
            stepPrompt({
              ...loaded,
              title: playbook.title,
              event: trigger,
              steps,
              index,
              instruction: step.instruction ?? '',
            }),
          );
    if (postponed)
      return { status: 'queued', summary: `Step ${index + 1} waits for its agent: ${result.output}` };
    const ended = { ...begun, ...result, durationMs: Math.round(performance.now() - began) };
    const files = result.failure ? undefined : await readRunFiles(runDir);
    if (files) {
      const { commit, problem: failure } = await workspace.snapshot(shellOf(context, place));
      // Another runner would go on without those edits.
      if (failure) {
        await store({ ...ended, status: 'failed', failure });
        return { status: 'failed', summary: `Step ${index + 1} ("${title}") failed. ${failure}` };
      }
      await store({ ...ended, status: 'completed' }, { commit, files });
      return undefined;
    }

    const { failure = TOO_LARGE } = result;
    await store({ ...ended, status: 'failed', failure });
    if (retries >= step.retries)
      return { status: 'failed', summary: `Step ${index + 1} ("${title}") failed. ${failure}` };
    await pause(Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** retries), signal);
  }
}
