import { PathIndex } from '@steward/paths';
import type { Store } from '../store';
import { summaryProjection, toTask } from '../tasks/task';
import { collectCandidates, type Candidate } from './candidates';
import { titleLikeness, wordsOf } from './words';

export interface Subject {
  title: string;
  files: string[];
  excludeId?: string;
}

const SHOWN = 5;
const LEAST_LIKENESS = 0.55;
/** What sharing every file counts for, where an equal title counts for 1. */
const FILES_WORTH = 0.6;
/** Once the list is full, a common word's tasks are read only if one of them could be this much better. */
const WORTH_READING = 0.1;

/** The tasks that are not closed and look most like the subject, best first. */
export async function findSimilarTasks(store: Store, projectId: string, subject: Subject) {
  const words = wordsOf(subject.title);
  const seen = new Set([subject.excludeId]);
  let best: ReturnType<typeof compare>[] = [];
  await collectCandidates(
    store,
    projectId,
    { words, files: subject.files },
    {
      add(candidates) {
        const matches = candidates
          .filter(({ _id }) => !seen.has(_id) && seen.add(_id))
          .map((candidate) => compare(words, subject.files, candidate))
          .filter(({ score, sharedFiles }) => score >= LEAST_LIKENESS || sharedFiles.length > 0);
        best = [...best, ...matches].sort((a, b) => b.score - a.score).slice(0, SHOWN);
      },
      wants: (likeness) =>
        likeness >= Math.max(LEAST_LIKENESS, (best[SHOWN - 1]?.score ?? 0) + WORTH_READING),
    },
  );
  if (best.length === 0) return [];
  const tasks = await store.tasks
    .find({ _id: { $in: best.map(({ id }) => id) } }, { projection: summaryProjection })
    .toArray();
  return best.flatMap(({ id, ...match }) =>
    tasks.filter(({ _id }) => _id === id).map((task) => ({ ...match, task: toTask(task) })),
  );
}

function compare(words: string[], files: string[], candidate: Candidate) {
  const theirs = new PathIndex<true>();
  for (const file of candidate.files) theirs.add(file, true);
  const sharedFiles = files.filter((file) => theirs.has(file));
  const byFiles = (FILES_WORTH * sharedFiles.length) / Math.max(1, files.length);
  const byTitle = titleLikeness(words, wordsOf(candidate.title));
  return {
    id: candidate._id,
    sharedFiles,
    score: Math.round(100 * (1 - (1 - byTitle) * (1 - byFiles))) / 100,
  };
}
