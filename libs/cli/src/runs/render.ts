import type { Run, RunStep, Steward } from '@steward/sdk';
import { paintState } from '../output/colour';
import { fields, lines, paragraphs, section, table } from '../output/layout';
import { duration, timestamp } from '../output/time';

type Explanation = Awaited<ReturnType<Steward['explainAgent']>>;

const triggerOf = ({ trigger }: Run) => trigger?.event ?? trigger?.schedule ?? `by ${trigger?.by ?? ''}`;
const tookOf = ({ startedAt, endedAt }: Run) => startedAt && endedAt && duration(+endedAt - +startedAt);

export function renderRuns(runs: Run[]): string {
  return table(
    runs,
    {
      ID: (it) => it.id,
      STEWARD: (it) => it.agent ?? `(${it.focus})`,
      STATUS: (it) => paintState(it.status),
      TRIGGER: triggerOf,
      CREATED: (it) => timestamp(it.createdAt),
      TOOK: tookOf,
      SUMMARY: (it) => it.summary,
    },
    'No runs.',
  );
}

export function howToAnswer(id: string, { status, question, answeredBy }: RunStep) {
  const isOpen = question && status === 'waiting' && !answeredBy;
  return isOpen && `${question}\nAnswer with \`steward run answer ${id} yes\` or \`no\`.`;
}

export function stepLine(step: RunStep, index: number): string {
  const { title, status, tries, durationMs, exitCode, waitUntil, answeredBy } = step;
  const facts = [
    durationMs !== undefined && duration(durationMs),
    status === 'waiting' && waitUntil && `until ${timestamp(waitUntil) ?? ''}`,
    answeredBy ? `${answeredBy} answered ${exitCode ? 'no' : 'yes'}` : exitCode && `exit status ${exitCode}`,
    tries > 1 && `try ${tries}`,
  ].filter(Boolean);
  return `${index + 1}. ${title}: ${paintState(status)}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}`;
}

export function renderRun(run: Run): string {
  const { id, status, trigger, steps, findings, sessionId } = run;
  const found = findings.map(({ kind, taskId, runner, ageMs = 0, detail, action, commit, file, line = 1 }) =>
    file
      ? `${file}:${line}: ${kind}: ${detail} Action: ${action}${taskId ? ` (${taskId})` : ''}.`
      : section(
          `${[kind, taskId, runner && `on ${runner}`].filter(Boolean).join(' ')}, for ${duration(ageMs)}`,
          lines(
            detail,
            `${run.dryRun ? 'Would' : 'Action:'} ${action}`,
            commit && taskId && `Get it back with \`steward task checkout ${taskId} --commit ${commit}\``,
          ),
        ),
  );
  return paragraphs(
    fields({
      id,
      steward: run.agent,
      status: `${paintState(status)}${run.dryRun ? ' (dry run)' : ''}`,
      summary: run.summary,
      trigger: lines(triggerOf(run), ...Object.entries(trigger?.data ?? {}).map((pair) => pair.join(': '))),
      playbook: run.playbookId && `${run.playbookId}, version ${run.playbookVersion ?? ''}`,
      change: run.taskId,
      created: timestamp(run.createdAt),
      took: tookOf(run),
      log: sessionId && `steward session logs ${sessionId}`,
      temporal: run.temporalUrl,
    }),
    lines(
      ...steps.map(
        (step, index) =>
          section(stepLine(step, index), lines(step.output, step.failure, howToAnswer(id, step))) ||
          stepLine(step, index),
      ),
    ),
    ...(run.focus === 'docs' ? [lines(...found)] : found),
    run.endedAt &&
      steps.some((step) => step.status === 'failed') &&
      `Go on at that step with \`steward run resume ${id}\`.`,
  );
}

export function renderExplanation({ agent, state, reasons, nextRunAt, lastRun }: Explanation): string {
  return lines(
    `${agent} is ${paintState(state)}.`,
    ...reasons.map((reason) => `- ${reason}`),
    nextRunAt &&
      `Next run: ${timestamp(nextRunAt) ?? ''} local time, in ${duration(+nextRunAt - Date.now())}.`,
    lastRun &&
      `Last run: ${lastRun.id} of ${timestamp(lastRun.createdAt) ?? ''}, ${paintState(lastRun.status)}. ${lastRun.summary ?? ''}`,
  );
}
