// What an issue is told. Anybody may read it, so it has only our own words, ids and links: no reason, summary or log.
import type { Tracked } from './record';
import type { Work, WorkState } from './work';

export interface Report {
  state: WorkState | 'refused';
  text: string;
}

/** What is still to be written to an issue. */
export interface Write {
  text?: string;
  isOpen?: boolean;
  /** 0 for an ending or what needs a person, then progress, then the rest. */
  rank: 0 | 1 | 2;
  /** In requests. A first comment is looked for before it is made. */
  cost: number;
}

const ENDED: WorkState[] = ['cancelled', 'no_change', 'landed', 'reverted'];
const AGAIN = 'somebody with write access can take the label off and put it on again';

const refusals = {
  labeller: 'the label was not put on by somebody with write access',
  reopener: 'it was reopened by somebody without write access',
  edit: 'somebody without write access may have changed its text since the label was put on',
};

const withdrawals = {
  closed: 'the issue was closed. Reopening it brings the work back',
  unlabelled: 'the label was taken off. Putting it on again brings the work back',
  gone: 'the issue was deleted or transferred',
};

export function reportOf(record: Tracked, work: Work | undefined): Report | undefined {
  const { refusal, label, notes = [], said } = record;
  // A person may have reopened the task all the same.
  const isIdle = !work || ENDED.includes(work.state);
  if (refusal && !label && isIdle) {
    const text = `Steward is not working on this issue, as ${refusals[refusal]}. To start, ${AGAIN}.`;
    return { state: 'refused', text };
  }
  if (!work) {
    const isOver = said !== undefined && !label;
    return isOver ? { state: 'cancelled', text: 'Steward is not working on this issue.' } : undefined;
  }
  const text = [
    describe(record, work),
    refusal &&
      label &&
      `The work goes by the earlier text, as ${refusals.edit}. To have the new text used, ${AGAIN}.`,
    notes.length > 0 && !work.listens && describeUnread(work),
  ];
  return { state: work.state, text: text.filter(Boolean).join('\n\n') };
}

function describe({ taskId, planId = '', withdrawal, awaited }: Tracked, work: Work): string {
  const it = taskId ? `task \`${taskId}\`` : `plan \`${planId}\``;
  const see = taskId ? `\`steward task why ${taskId}\`` : `\`steward plan show ${planId}\``;
  const url = URL.parse(work.pullRequestUrl ?? '')?.href;
  const texts: Record<WorkState, string> = {
    planning: `Steward's ${it} waits for the director${awaited ? "'s answer" : ''}.`,
    waiting: `Steward's ${it} waits for a worker.`,
    working: `Steward is working on this, as ${it}.`,
    queued: `The change for ${it} is in the merge queue${url ? `, as <${url}>` : ''}.`,
    awaiting_approval: `A change for ${it} waits for a person's approval. ${see} says more.`,
    deferred: `The work on ${it} has been set aside, and needs a person. ${see} says more.`,
    cancelled: withdrawal
      ? `Steward's ${it} was cancelled, as ${withdrawals[withdrawal]}.`
      : taskId
        ? `Steward's ${it} was cancelled. To bring it back, ${AGAIN}.`
        : `A task of ${it} was cancelled, so the issue stays open. ${see} says which.`,
    no_change: `Steward's ${it} ended with no change, so the issue stays open. For another try, ${AGAIN}.`,
    landed: `The work on ${it} has landed${work.commit ? ` as ${work.commit}` : ''}.`,
    reverted: `The work on ${it} landed and was reverted. For another try, ${AGAIN}.`,
  };
  return texts[work.state];
}

function describeUnread({ state }: Work): string {
  const unread = 'No worker has read the latest comments or edits.';
  return state === 'landed' ? `${unread} Reopening the issue makes a new task, which gets them.` : unread;
}

export function writeOf(record: Tracked, work: Work | undefined): Write | undefined {
  const { isOpen, settled, said, withdrawal } = record;
  const report = reportOf(record, work);
  if (!report || withdrawal === 'gone') return undefined;
  const hasLanded = work?.state === 'landed';
  const mustClose = hasLanded && isOpen === true && !settled;
  const mustReopen = work !== undefined && !hasLanded && isOpen === false && settled === true;
  const text = report.text === said ? undefined : report.text;
  if (text === undefined && !mustClose && !mustReopen) return undefined;
  const isRoutine = ['waiting', 'planning', 'refused'].includes(report.state);
  return {
    text,
    isOpen: mustClose || mustReopen ? mustReopen : undefined,
    rank: isRoutine ? 2 : ['working', 'queued'].includes(report.state) && !mustReopen ? 1 : 0,
    cost: Number(mustClose || mustReopen) + (text === undefined ? 0 : said === undefined ? 2 : 1),
  };
}

/** The record once the tracker has taken a write. */
export function written<T extends Tracked>(record: T, { text = record.said, isOpen }: Write): T {
  if (isOpen === undefined) return { ...record, said: text };
  const settled = isOpen ? undefined : true;
  // Closing it withdraws nothing: the task may be reopened before the issue is next read.
  return { ...record, said: text, isOpen, settled, label: isOpen ? record.label : undefined };
}
