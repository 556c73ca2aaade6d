import { present } from '@steward/api';
import type { PullReport } from '@steward/api/internal/task/v1/pull';
import { inert } from '@steward/forge';
import { stateOf } from '../../tasks/life';
import type { Wait } from '../../tasks/parts';
import type { TaskRecord } from '../../tasks/task';
import { admissionOf, mayPushTo } from './record';

const EXCERPT_LENGTH = 6000;
const DETAIL_LENGTH = 1000;

const endings = {
  closed: 'It was closed.',
  retargeted: 'It was aimed at another branch.',
  unlabelled: 'Its label was removed.',
  merged: '',
};

const quoted = (text = '') => inert(text.slice(0, DETAIL_LENGTH), 'inline');

/**
 * What a pull request shows of its change. `current` is the root, or its fix if that is queued. A forge takes only
 * so many writes, so a place in the line and the start of a gate are left out.
 */
export function reportOf(root: TaskRecord, current: TaskRecord, wait?: Wait): PullReport {
  const { state, summary, more } = standingOf(root, current, wait);
  const footer = `<sub>Steward's task ${root._id}. \`steward task why ${root._id}\` says more.</sub>`;
  return { state, summary, comment: [`**${summary}.**`, ...more, footer].filter(Boolean).join('\n\n') };
}

function standingOf(root: TaskRecord, current: TaskRecord, wait?: Wait) {
  const is = (state: string, summary: string, ...more: (string | false | undefined)[]) => ({
    state,
    summary,
    more,
  });
  const pull = present(root.pull);
  const { merge } = current;
  switch (stateOf(current)) {
    case 'merged':
      return is(
        'success',
        pull.ending === 'merged' ? 'Merged past the queue' : 'Landed',
        `${quoted(merge?.target)} has this change as of ${root.mergeCommit ?? ''}.`,
      );
    case 'cancelled':
    case 'done':
      return is(
        'error',
        'Taken out of the queue',
        pull.ending ? endings[pull.ending] : 'Its task has ended.',
      );
    case 'deferred':
      return is(
        'error',
        'Set aside',
        quoted(root.deferredReason),
        `\`steward task reopen ${root._id}\` takes it up again.`,
      );
    case 'open':
    case 'in_progress':
      return is('pending', 'With a worker');
    case 'merging':
      return is('success', 'Passed the gate, and is being merged');
    case 'awaiting_approval':
      return is(
        'pending',
        'Waits for an approval in Steward',
        quoted(merge?.detail),
        `An operator gives it with \`steward queue approve ${root._id}\`.`,
      );
    case 'failed':
      return is('pending', 'Will be offered again', quoted(merge?.detail));
    case 'ejected':
      return is(
        root.fixId ? 'pending' : 'failure',
        root.fixId ? 'An agent is working on it' : 'Did not land',
        quoted(merge?.detail),
        pull.excerpt && inert(pull.excerpt.slice(-EXCERPT_LENGTH), 'block'),
        !root.fixId && wayOut(root),
      );
    default:
      if (!wait) return is('pending', 'In the queue');
      return is(admissionOf(current)?.failed ? 'failure' : 'pending', 'Not in line yet', quoted(wait.detail));
  }
}

/** The forge's own name for the author is the one mention that Steward makes. */
function wayOut(root: TaskRecord): string {
  const { author, fork } = present(root.pull);
  const mention = /^[\w.-]+$/.test(author) ? `@${author}, a` : 'A';
  const offer =
    fork || mayPushTo(root)
      ? ''
      : ' Anybody with write access can comment `/steward fix` to have an agent push one.';
  return `${mention} new commit here goes back into the queue.${offer}`;
}
