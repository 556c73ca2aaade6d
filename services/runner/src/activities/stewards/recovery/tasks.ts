import { present } from '@steward/api';
import { usefulPart } from '@steward/process';
import { diagnosisPrompt } from '@steward/prompts';
import type { DiagnosisActivities, RecoveryActivities } from '@steward/workflows';
import { escalate, taskOf, type Context } from '../../../host';
import { keepsGettingStuck } from '../../wording';
import { recordFindings } from '../activity';
import { instruct } from '../instruct';
import { submit } from '../submit';
import type { InWorkspace } from '../workspace';
import { checkRunners } from './runners';

/** The rest of recovery waits for it, since a project has one recovery run at a time. */
const TIMEOUT_MS = 15 * 60_000;
/** How long a task waits for an agent that is busy or paused, before it goes to a person. */
const PATIENCE_MS = 24 * 3600_000;
const CAUSE_BYTES = 4 * 1024;

export function recoveryActivities(context: Context): RecoveryActivities {
  const { recovery, agents } = context.peers;
  return {
    async recoverTasks(run) {
      const { findings, stuck } = await recovery.recoverTasks(run);
      await recordFindings(context, run, findings);
      if (stuck.length === 0) return { stuck: [], isAgentFree: false };
      const { agent } = await agents.getAgent({ project: run.projectId, agent: run.agent });
      const { provider, hold } = present(agent);
      const tasks = stuck.map(async ({ id, ageMs, retried }) => {
        const wantsAgent = Boolean(provider) && !retried && (await taskOf(context, id)).status === 'deferred';
        return { id, ageMs, wantsAgent };
      });
      return { stuck: await Promise.all(tasks), isAgentFree: !hold };
    },

    checkRunners: (run) => checkRunners(context, run),

    async settleStuckTask(run, { id: taskId, ageMs, wantsAgent }, diagnosis) {
      const { projectId, agent } = run;
      const task = await taskOf(context, taskId);
      const detail = [task.deferredReason, diagnosis?.cause].filter(Boolean).join('. Cause: ');
      const record = (action: string) =>
        recordFindings(context, run, [{ kind: 'resumed_too_often', taskId, ageMs, detail, action }]);
      if (run.dryRun)
        return record(
          wantsAgent ? 'have the agent find the cause' : 'make a recovery task and tell a person',
        );
      if (wantsAgent && !diagnosis && ageMs < PATIENCE_MS)
        return record('leave it for the next run, as the agent is not free');

      const { outcome, recoveryTaskId } = await recovery.settleStuckTask({ taskId, agent, ...diagnosis });
      if (outcome === 'retried') await record('try it again, with the cause as a note');
      if (outcome !== 'escalated') return;
      const content = keepsGettingStuck(task, task.deferredReason ?? '', diagnosis?.cause, recoveryTaskId);
      await escalate(context, { projectId, taskId, key: `stuck/${taskId}/${task.fence}`, content });
      await record(
        recoveryTaskId ? `make the recovery task ${recoveryTaskId} and tell a person` : 'tell a person',
      );
    },
  };
}

export const diagnosisSteps: InWorkspace<DiagnosisActivities> = {
  async diagnoseTask(context, id) {
    const { peers, run, workspace, signal } = context;
    const [task, { entries: history }] = await Promise.all([
      taskOf(context, id),
      peers.tasks.getTaskHistory({ id }),
    ]);
    if (task.commit) await workspace.fetch([task.commit], signal);
    const prompt = [diagnosisPrompt({ task, history }), workspace.setupProblem].filter(Boolean).join('\n\n');
    const env = { STEWARD_TASK_ID: id, STEWARD_TASK_TITLE: task.title, STEWARD_RUN_ID: run.runId };
    const { outcome, text, after = [] } = await instruct(context, { prompt, env, timeoutMs: TIMEOUT_MS });
    if (outcome === 'postponed') return undefined;
    const cause = usefulPart(text, CAUSE_BYTES).trim() || undefined;
    if (outcome !== 'done') return { retry: false, cause };
    const change = { key: id, title: `Remove what kept ${id} stuck`, summary: cause ?? '' };
    const { taskId, problem } = await submit(context, change);
    if (problem)
      return { retry: false, cause: `${cause ?? ''}\n\nIts repair could not be submitted. ${problem}` };
    return { retry: true, cause, after: taskId ? [...after, taskId] : after };
  },
};
