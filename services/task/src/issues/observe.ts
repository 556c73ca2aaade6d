// What a reading of an issue means. Nothing here reads or writes anything.
import { createHash } from 'node:crypto';
import type { IssueAct, IssueEvent, TrackedIssue } from '@steward/api/internal/git/v1/tracker';
import type { Note, Tracked } from './record';
import { briefOf, describeComment } from './text';
import type { Work } from './work';

/** A tracker's times are in whole seconds, and one act may span two. */
const SAME_ACT_MS = 1000;
const MOST_OUTSIDERS = 5;
const NOTE_LENGTH = 40_000;

export const sameLabel = (a: string | undefined, b: string | undefined) =>
  a !== undefined && a.toLowerCase() === b?.toLowerCase();

const timeOf = (act?: IssueAct) => act?.at?.getTime() ?? 0;

/** `issue` is undefined if it is gone. `label` is the project's, and `work` is what the issue has led to so far. */
export function observe<T extends Tracked>(
  before: T,
  issue: TrackedIssue | undefined,
  label: string,
  work: Work | undefined,
): T {
  const next = { ...before };
  if (!issue) return { ...withdraw(next, 'gone'), isOpen: false, settled: undefined, withdrawal: 'gone' };
  const { url, title, isOpen, digest } = issue;
  Object.assign(next, { url, title, isOpen, createdAt: issue.created?.at });
  if (next.withdrawal === 'gone') delete next.withdrawal;
  next.settled = settledOf(next, work);

  // Work that is under way outlasts a change of the project's label.
  const held = [before.label, label].find((name) => issue.labels.some((it) => sameLabel(it, name)));
  const events = issue.events.filter((it) => it.label === undefined || sameLabel(it.label, held));
  const [request, labelling] = [events.at(-1), events.findLast((it) => it.label !== undefined)];
  const isAsking = isOpen && held !== undefined;
  if (before.seen?.digest !== digest) next.seen = { digest, under: isAsking ? request?.id : undefined };
  // The event of Steward's own reopening may show later than the state does.
  if (isOpen && (!isAsking || request?.id !== before.request)) delete next.reopening;
  if (!isAsking) return withdraw(next, isOpen ? 'unlabelled' : 'closed');
  if (!request || !labelling) return before.label ? next : refuse(next, 'labeller');

  next.request = request.id;
  if (before.reopening && request !== labelling) return { ...next, label: held, withdrawal: undefined };
  const isVouched = digest === before.accepted || vouches(request, issue, before);
  if (request.id === before.request && before.label) return follow(next, issue, isVouched);
  // A label that was deleted and brought back has no new event, and a refusal stands until somebody asks again.
  if (request.id === before.request) return next;

  if (!labelling.act?.mayWrite) return refuse(next, 'labeller');
  if (!request.act?.mayWrite) return refuse(next, 'reopener');
  if (!isVouched && !before.label) return refuse(next, 'edit');
  // A change that has landed is asked for again only by reopening the issue, or after a revert.
  const isAgain = work?.state === 'reverted' || (work?.state === 'landed' && before.settled);
  if (isAgain)
    for (const key of ['taskId', 'planId', 'accepted', 'heard', 'notes', 'settled'] as const)
      next[key] = undefined;
  if (!isVouched && isAgain) return refuse(next, 'edit');
  Object.assign(next, { label: held, order: 'start', withdrawal: undefined });
  return follow(next, issue, isVouched, timeOf(request.act));
}

/** An issue may be closed before its change is known to have landed, so this is asked when either changes. */
export function settledOf({ isOpen, settled }: Tracked, work: Work | undefined): Tracked['settled'] {
  if (work?.state === 'landed') return isOpen === false ? true : settled;
  return isOpen ? undefined : settled;
}

function withdraw<T extends Tracked>(record: T, cause: Tracked['withdrawal']): T {
  const rest = { ...record, refusal: undefined };
  return record.label ? { ...rest, label: undefined, order: 'stop', withdrawal: cause } : rest;
}

function refuse<T extends Tracked>(record: T, refusal: Tracked['refusal']): T {
  return { ...withdraw(record, refusal === 'reopener' ? 'closed' : 'unlabelled'), refusal };
}

/** Whether the text is one that somebody with write access wrote, or that was there when they asked for the work. */
function vouches(request: IssueEvent, issue: TrackedIssue, { seen }: Tracked): boolean {
  const wasSeenBefore = seen?.digest === issue.digest && seen.under !== request.id;
  const askedAt = timeOf(request.act);
  const isBefore = (act: IssueAct) => timeOf(act) < askedAt || (timeOf(act) === askedAt && wasSeenBefore);
  if (issue.knowsEdits)
    return [issue.renamed, issue.edited].every((it) => !it || it.mayWrite || isBefore(it));
  if (wasSeenBefore || issue.created?.mayWrite) return true;
  // The tracker does not say what changed, so nothing may have.
  return !seen && (issue.updatedAt?.getTime() ?? Infinity) <= askedAt + SAME_ACT_MS;
}

/** Takes in edits and comments. `askedAt` is set if the work has just been asked for. */
function follow<T extends Tracked>(record: T, issue: TrackedIssue, isVouched: boolean, askedAt = 0): T {
  record.refusal = isVouched ? undefined : 'edit';
  if (isVouched && record.accepted !== issue.digest)
    Object.assign(record, { accepted: issue.digest, brief: briefOf(issue) });

  const heard = new Set(record.heard);
  const comments = issue.comments.map((comment) => ({
    ...comment,
    key: comment.act?.mayWrite ? `${comment.id} ${hashOf(comment.body)}` : comment.id,
  }));
  const fresh = comments.filter(({ id, key }) => !heard.has(key) && !heard.has(id));
  // An outsider's comment causes no turn and holds nothing back. It goes along with a writer's next word.
  const answeredAt = Math.max(askedAt, ...fresh.map(({ act }) => (act?.mayWrite ? timeOf(act) : 0)));
  const passed = fresh.filter(({ act }) => act?.mayWrite === true || timeOf(act) <= answeredAt);
  const outsiders = passed.filter(({ act }) => !act?.mayWrite).slice(-MOST_OUTSIDERS);

  const notes: Note[] = [];
  for (const comment of passed.filter((it) => it.act?.mayWrite === true || outsiders.includes(it))) {
    const isEdit = record.heard?.some((key) => key.startsWith(`${comment.id} `)) ?? false;
    const content = describeComment(comment, issue.url, isEdit);
    const last = notes.at(-1);
    const untrusted = !comment.act?.mayWrite;
    if (last && last.content.length + content.length < NOTE_LENGTH)
      Object.assign(last, {
        content: `${last.content}\n\n${content}`,
        untrusted: last.untrusted === true || untrusted,
      });
    else {
      const id = `${comment.key} ${timeOf(comment.act)}`;
      notes.push({ id, sender: `issue ${issue.number}`, content, untrusted });
    }
  }
  if (notes.length > 0) record.notes = [...(record.notes ?? []), ...notes];
  record.heard = comments.flatMap((it) => {
    const had = [it.key, it.id].find((key) => heard.has(key));
    return had ?? (passed.includes(it) ? it.key : []);
  });
  return record;
}

const hashOf = (text: string) => createHash('sha256').update(text).digest('base64url').slice(0, 12);
