import { present } from '@steward/api';
import { RunStep } from '@steward/api/agent_registry/v1/run';
import { checkCondition } from '@steward/playbook';
import type { PlaybookActivities, RunInput } from '@steward/workflows';
import { escalate, type Context } from '../../../host';
import { failure, requireSaved } from '../activity';

export const isFinished = ({ status }: RunStep) => status === 'completed' || status === 'skipped';

/** A step as it is written, and its state in the run. */
export async function loadStep({ peers }: Context, run: RunInput, index: number) {
  const loaded = await peers.runState.loadRun({ run });
  const [{ steps, trigger }, playbook] = [present(loaded.run), present(loaded.playbook)];
  const [step, state] = [present(playbook.steps[index]), present(steps[index])];
  const begun = RunStep.fromPartial({ title: step.title, kind: step.kind, tries: state.tries + 1 });
  return { ...loaded, playbook, steps, trigger, step, state, begun };
}

/** The steps that need no workspace. */
export function playbookActivities(context: Context): PlaybookActivities {
  const { runState } = context.peers;
  const record = (run: RunInput, index: number, step: RunStep) => runState.recordStep({ run, index, step });

  async function wait(run: RunInput, summary: string): Promise<void> {
    await runState.finishRun({ run, status: 'waiting', summary });
  }

  return {
    async listRemainingSteps(run) {
      const { run: report, playbook } = await runState.loadRun({ run });
      return present(playbook)
        .steps.map(({ title, kind, condition, retries, timeoutMs }, index) => {
          const name = `Step ${index + 1} ("${title}")`;
          return { index, name, kind, isConditional: condition !== undefined, retries, timeoutMs };
        })
        .filter(({ index }) => !isFinished(present(report?.steps[index])));
    },

    async checkCondition(run, index) {
      const { steps, step, state } = await loadStep(context, run, index);
      const holds = checkCondition(present(step.condition), steps.slice(0, index));
      if (holds === false) await record(run, index, { ...state, status: 'skipped', failure: undefined });
      if (typeof holds === 'boolean') return holds;
      const problem = `Its condition could not be worked out: ${holds.error}.`;
      await record(run, index, { ...state, status: 'failed', failure: problem });
      throw failure(problem);
    },

    async startWait(run, index) {
      const { step, state, begun, unsaved } = await loadStep(context, run, index);
      requireSaved({ unsaved });
      const isKnown = state.status === 'waiting';
      const waitUntil = isKnown ? present(state.waitUntil) : new Date(Date.now() + present(step.waitMs));
      if (!isKnown) await record(run, index, { ...begun, status: 'waiting', waitUntil });
      await wait(run, `Step ${index + 1} waits until ${waitUntil.toISOString()}.`);
      return Math.max(1, +waitUntil - Date.now());
    },

    async endWait(run, index) {
      const { step, state } = await loadStep(context, run, index);
      await record(run, index, { ...state, status: 'completed', durationMs: step.waitMs });
    },

    async askQuestion(run, index) {
      const { runId, projectId, agent } = run;
      const { playbook, step, state, begun, unsaved } = await loadStep(context, run, index);
      requireSaved({ unsaved });
      const which =
        playbook.steps.filter(({ kind }) => kind === 'ask').length > 1 ? ` --step ${index + 1}` : '';
      const { question = '' } = step;
      const asked = state.status === 'waiting' ? state : { ...begun, status: 'waiting', question };
      if (asked !== state) await record(run, index, asked);
      await wait(run, `Step ${index + 1} asks: ${question}`);
      await escalate(context, {
        projectId,
        key: `ask/${runId}/${index}/${asked.tries}`,
        content: `${agent} asks, at step ${index + 1} of "${playbook.title}":\n\n${question}\n\nSee \`steward run show ${runId}\`, and answer with \`steward run answer ${runId}${which} yes\` or \`no\`.`,
      });
    },

    async readAnswer(run, index) {
      const { step, state } = await loadStep(context, run, index);
      const { answeredBy, exitCode = 0, output } = state;
      if (!answeredBy) return undefined;
      if (!step.exitCodes.includes(exitCode))
        return {
          refusal: `${answeredBy} answered ${exitCode ? 'no' : 'yes'} at step ${index + 1}. ${output}`.trim(),
        };
      await record(run, index, { ...state, status: 'completed' });
      return {};
    },

    waitForAgent: wait,
  };
}
