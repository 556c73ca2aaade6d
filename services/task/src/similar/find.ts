import { PathIndex } from '@steward/paths';
import type { Context } from '../context';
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
/** Opposites are near in meaning too, so it never counts for as much as the same words. */
const MOST_BY_MEANING = 0.8;

/** The tasks that are not closed and look most like the subject, best first. */
export async function findSimilarTasks(
  { store, titleVectors }: Context,
  cluster: string,
  projectId: string,
  subject: Subject,
) {
  const words = wordsOf(subject.title);
  const seen = new Set([subject.excludeId]);
  let best: ReturnType<typeof compare>[] = [];
  const byWords = collectCandidates(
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
  const [near] = await Promise.all([
    titleVectors.near(cluster, projectId, subject.title, subject.excludeId),
    byWords,
  ]);
  const ids = [...new Set([...best, ...near].map(({ id }) => id))];
  if (ids.length === 0) return [];
  const tasks = await store.tasks.find({ _id: { $in: ids } }, { projection: summaryProjection }).toArray();
  return ids
    .flatMap((id) => {
      const task = tasks.find(({ _id }) => _id === id);
      if (task?.projectId !== projectId || task.status === 'closed') return [];
      const cosine = near.find((it) => it.id === id && it.title === task.title)?.cosine;
      if (!cosine && !best.some((it) => it.id === id)) return [];
      const { score, sharedFiles } = compare(words, subject.files, task, cosine);
      return { score, sharedFiles, task: toTask(task) };
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, SHOWN);
}

function compare(words: string[], files: string[], candidate: Candidate, cosine = 0) {
  const theirs = new PathIndex<true>();
  for (const file of candidate.files) theirs.add(file, true);
  const sharedFiles = files.filter((file) => theirs.has(file));
  const byFiles = (FILES_WORTH * sharedFiles.length) / Math.max(1, files.length);
  const byTitle = Math.max(titleLikeness(words, wordsOf(candidate.title)), Math.min(cosine, MOST_BY_MEANING));
  return {
    id: candidate._id,
    sharedFiles,
    score: Math.round(100 * (1 - (1 - byTitle) * (1 - byFiles))) / 100,
  };
}
