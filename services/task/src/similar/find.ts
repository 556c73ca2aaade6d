import { PathIndex } from '@steward/paths';
import { allOf, prefixesNear } from '@steward/service';
import type { Filter } from 'mongodb';
import { visibleTasks } from '../imports/visible';
import type { Store } from '../store';
import { summaryProjection, toTask, type TaskRecord } from '../tasks/task';
import { FILE_MARK, indexedWords, signatureOf, stemOf, stemsNear } from './keys';
import { titleLikeness, wordsOf } from './words';

export interface Subject {
  title: string;
  files: string[];
  excludeId?: string;
}

type Candidate = Pick<TaskRecord, '_id' | 'title' | 'files'>;

const SHOWN = 5;
const LEAST_LIKENESS = 0.55;
/** What sharing every file counts for, where an equal title counts for 1. */
const FILES_WORTH = 0.6;
// These bound the work, however many tasks there are.
const READ_PER_KEY = 1000;
const KEPT_PER_KEY = 30;
const RAREST_WORDS = 3;

const hint = 'similar';

/** The tasks that are not closed and look most like the subject, best first. */
export async function findSimilarTasks(store: Store, projectId: string, subject: Subject) {
  const words = wordsOf(subject.title);
  const best = (await readCandidates(store, projectId, words, subject.files))
    .filter(({ _id }) => _id !== subject.excludeId)
    .map((candidate) => compare(words, subject.files, candidate))
    .filter(({ score, sharedFiles }) => score >= LEAST_LIKENESS || sharedFiles.length > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, SHOWN);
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

async function readCandidates(store: Store, projectId: string, words: string[], files: string[]) {
  const [visible, seeds] = await Promise.all([
    visibleTasks(store, projectId),
    rarestStems(store, projectId, words),
  ]);
  const wanted = [signatureOf(words), ...words.map(stemOf), ...files.map((file) => FILE_MARK + file)];
  const searches: Filter<TaskRecord>[] = [
    { searchKeys: signatureOf(words) },
    ...seeds.map((stems) => ({ searchKeys: { $in: stems } })),
  ];
  if (files.length > 0)
    searches.push({
      $or: prefixesNear(files, FILE_MARK).map((range) => ({ searchKeys: { $elemMatch: range } })),
    });

  const found = await Promise.all(
    searches.map((search) =>
      store.tasks
        .aggregate<Candidate>(
          [
            { $match: allOf<TaskRecord>({ projectId }, search) },
            { $limit: READ_PER_KEY },
            { $match: visible },
            {
              $project: {
                title: 1,
                files: 1,
                shared: { $size: { $setIntersection: ['$searchKeys', { $literal: wanted }] } },
                keys: { $size: '$searchKeys' },
              },
            },
            { $sort: { shared: -1, keys: 1 } },
            { $limit: KEPT_PER_KEY },
          ],
          { hint },
        )
        .toArray(),
    ),
  );
  return [...new Map(found.flat().map((candidate) => [candidate._id, candidate])).values()];
}

/** For each of the rarest words, the stems to look under. A word that few tasks have may be a typo. */
async function rarestStems(store: Store, projectId: string, words: string[]): Promise<string[][]> {
  const count = async (stems: string[]) => ({
    stems,
    tasks: await store.tasks.countDocuments(
      { projectId, searchKeys: { $in: stems } },
      { hint, limit: READ_PER_KEY },
    ),
  });
  const counted = await Promise.all(
    indexedWords(words).map(async (word) => {
      const exact = await count([stemOf(word)]);
      return exact.tasks > 1 ? exact : count([stemOf(word), ...stemsNear(word)]);
    }),
  );
  // The subject itself may be stored already, so a stem with one task says nothing, and costs nothing.
  const single = counted.filter(({ tasks }) => tasks === 1).flatMap(({ stems }) => stems);
  const rarest = counted.filter(({ tasks }) => tasks > 1).sort((a, b) => a.tasks - b.tasks);
  return [...rarest.slice(0, RAREST_WORDS).map(({ stems }) => stems), ...(single.length > 0 ? [single] : [])];
}
