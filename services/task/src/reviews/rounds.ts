import type { Round } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';

const KEPT_ROUNDS = 40;

/** Notes on `root` a verdict on the commit of `task`, which is the root itself or its fix. */
export function addRound(
  root: TaskRecord,
  { commit = '', merge }: TaskRecord,
  verdict: Pick<Round, 'by' | 'byPerson' | 'verdict'> & Partial<Pick<Round, 'reason' | 'comments'>>,
): void {
  const round = {
    at: new Date(),
    commit,
    beneath: merge?.beneath ?? [],
    reason: '',
    comments: [],
    ...verdict,
  };
  const all = [...(root.reviews ?? []), round];
  // A person's last verdict decides who sees the next commit, so it outlasts any number of a steward's.
  const decisive = all.findLast(({ byPerson }) => byPerson);
  root.reviews = all.filter((it, index) => it === decisive || index >= all.length - KEPT_ROUNDS);
}

/** The rejection that no person has followed with an approval, if there is one. */
export function standingRejection({ reviews = [] }: Pick<TaskRecord, 'reviews'>): Round | undefined {
  const last = reviews.findLast(({ byPerson }) => byPerson);
  return last?.verdict === 'rejected' ? last : undefined;
}

/** What `reader` last gave a verdict on, or else what any person did. Approving `commit` itself does not count. */
export function lastLook(rounds: Round[], reader: string, commit: string): Round | undefined {
  const looks = rounds.filter((it) => it.byPerson && (it.verdict === 'rejected' || it.commit !== commit));
  return looks.findLast(({ by }) => by === reader) ?? looks.at(-1);
}
