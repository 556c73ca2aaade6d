// A change that has a pull request of its own: a person's, or one that Steward has opened for it.
import type { Admission } from '@steward/api/internal/task/v1/pull';
import type { Merge } from '../../tasks/parts';
import type { TaskRecord } from '../../tasks/task';

export const mayPushTo = ({ pull }: Pick<TaskRecord, 'pull'>): boolean => !pull || pull.own || pull.mayFix;

/** What a change takes into the queue from its root's pull request. */
export function pullFieldsOf(root: TaskRecord): Pick<Merge, 'pullRequestUrl' | 'pullKind'> {
  const { pull } = root;
  if (!pull) return {};
  const pullKind = pull.own ? 'own' : pull.fork ? 'fork' : pull.mayFix ? 'fixable' : 'person';
  return { pullRequestUrl: pull.url, pullKind };
}

/** Only its author gives it another commit. */
export const isHandsOff = ({ pullKind }: Merge): boolean => pullKind === 'person' || pullKind === 'fork';

/** A verdict on another commit says nothing, but one that came before any pull request did stands until it is lifted. */
export function admissionOf({ commit, merge }: Pick<TaskRecord, 'commit' | 'merge'>): Admission | undefined {
  return merge?.admission?.commit === commit ? merge?.admission : undefined;
}

export interface Reviewing {
  /** The project has `--review forge`. */
  onForge: boolean;
  byAgents: boolean;
}

/** What keeps a queued change out of the line, as a clause. */
export function forgeWaitOf(
  task: Pick<TaskRecord, 'commit' | 'merge'>,
  reviewing: Reviewing,
): string | undefined {
  const [admission, kind] = [admissionOf(task), task.merge?.pullKind];
  const hasPull = task.merge?.pullRequestUrl !== undefined && kind !== undefined;
  if (admission?.waitsFor) return `${hasPull ? 'its pull request' : 'it'} waits for ${admission.waitsFor}`;
  if (!admission && hasPull) return 'its pull request is being read';
  if (!admission && (kind !== undefined || reviewing.onForge))
    return 'it waits for its pull request to be opened';
  // An agent would run the fork's code, or obey its text, with a model's key at hand.
  if (kind === 'fork' && reviewing.byAgents && !admission?.approved)
    return 'its pull request waits for an approving review, since no agent reviews a fork';
  return undefined;
}
