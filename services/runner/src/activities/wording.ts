import type { Run } from '@steward/api/agent_registry/v1/run';
import type { Hold, PullRequest, QueueEntry } from '@steward/api/task/v1/queue';

interface Named {
  id: string;
  title: string;
}

const TITLE_LENGTH = 200;
const OUTPUT_LENGTH = 1000;
const MOST_FINDINGS = 20;

const oneLine = (text: string) => text.replace(/\s+/g, ' ');
const named = ({ id, title }: Named) => `${id} "${oneLine(title).slice(0, TITLE_LENGTH)}"`;
const changes = (count: number) => `${count} change${count === 1 ? '' : 's'}`;

export function deferred(task: Named, reason: string): string {
  return `${named(task)} was deferred: ${reason}\nSee what happened with \`steward show ${task.id}\`. Then run \`steward task reopen ${task.id}\` to try again, or \`steward task cancel ${task.id}\`.`;
}

export function rejected(task: Named, detail: string): string {
  return `${named(task)} passed its gate but did not land: ${detail}\nSteward keeps trying. Once the origin allows it, \`steward queue resume\` tries at once; \`steward task cancel ${task.id}\` gives it up.`;
}

export function willConflict(work: string, rivals: string): string {
  return `The work on ${work} will conflict with:\n${rivals}\nThe workers are being warned. Whichever lands second gets a fix task, unless you redirect one with \`steward task tell\`.`;
}

export function awaitsApproval({
  taskId: id,
  title,
  target,
  detail = 'it needs approval',
}: QueueEntry): string {
  return `${named({ id, title })} waits for approval to land on ${target}: ${detail}.\nLook at it with \`steward task diff ${id}\`. Then run \`steward queue approve ${id}\`, or \`steward queue reject ${id} --reason <why>\`.`;
}

export function awaitsPerson({ url, target, taskIds, waitsFor, kind }: PullRequest): string {
  if (kind !== 'batch') return `${url} waits for ${waitsFor}.`;
  return `${url} holds ${changes(taskIds.length)} for ${target}, and waits for ${waitsFor}.\nNothing else lands on ${target} until it is merged or closed.`;
}

const waysOut: Record<string, string> = {
  red_target:
    'Push a repair or submit one with `steward submit`. The waiting changes then go on by themselves.',
  local_edits: 'Commit or stash those edits. The queue then goes on by itself.',
  fault:
    'Steward keeps trying. `steward queue status` shows whether it lasts, and `steward doctor` checks the stack.',
};

export function held({ target, kind, detail }: Hold): string {
  return [`The queue for ${target} is held: ${detail}`, waysOut[kind]].filter(Boolean).join('\n');
}

/** `detail` is the commit of a change that has landed, and the reason for one that was ejected. */
export type Reported = Named & { detail: string };

export function queueReport(outcome: string, target: string, total: number, listed: Reported[]): string {
  const [heading, lines] =
    outcome === 'landed'
      ? [`Landed ${changes(total)} on`, listed.map((it) => `${named(it)} as ${it.detail.slice(0, 10)}`)]
      : [
          `Ejected ${changes(total)} from the queue for`,
          listed.map((it) => `${named(it)}: ${oneLine(it.detail)}`),
        ];
  if (total > lines.length) lines.push(`and ${total - lines.length} more`);
  return [`${heading} ${target}:`, ...lines].join('\n- ');
}

export function runnerIsShort(host: string, shortage: string): string {
  return `The runner on ${host} ${shortage}. It is given no new work, and takes some again by itself once there is room.`;
}

export function keepsGettingStuck(
  task: Named,
  reason: string,
  cause?: string,
  recoveryTaskId?: string,
): string {
  return [
    deferred(task, reason),
    cause && `The recovery steward says: ${cause}`,
    recoveryTaskId && `The recovery task ${recoveryTaskId} is there to find the cause.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function runReport({ id, status, summary = '', findings, steps }: Run): string {
  const found = findings
    .slice(0, MOST_FINDINGS)
    .map(
      ({ taskId, runner, file, line = 1, detail, action }) =>
        `- ${file ? `${file}:${line}` : (taskId ?? runner ?? '')}: ${oneLine(detail).replace(/\.$/, '')}. Action: ${action}.`,
    );
  const output = steps.find((step) => step.status === 'failed')?.output.slice(-OUTPUT_LENGTH);
  const wayOut = steps.some((step) => step.status === 'failed')
    ? `, and go on at that step with \`steward run resume ${id}\``
    : '';
  return [`${id} ${status}: ${summary}`, ...found, output, `See \`steward run show ${id}\`${wayOut}.`]
    .filter(Boolean)
    .join('\n');
}
