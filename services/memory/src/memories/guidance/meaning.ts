import type { Embeddings } from '../models/embeddings';
import type { ProjectIndex } from '../search/project-index';
import { neighboursOf } from '../search/vectors';
import { mayGuide, type Subject } from './candidates';

const MOST = 3;
const CONSIDERED = 20;
const LONGEST_DESCRIPTION = 300;
/** A vector always has neighbours. Below this, a task's nearest memory is seldom about its subject. */
const LEAST_COSINE = 0.38;
const LEAST_SCORE = 0.3;
/** Of the best one's score. */
const LEAST_SHARE = 0.8;

/** By key, the memories that are about the task's subject in whatever words, each with a worth of up to 1. */
export async function nearInMeaning(
  index: ProjectIndex,
  embeddings: Embeddings | undefined,
  { title, description }: Subject,
  askedAt: number,
): Promise<Map<number, number>> {
  if (!embeddings || index.entries.length === 0) return new Map();
  const text = description ? `${title}. ${description.slice(0, LONGEST_DESCRIPTION)}` : title;
  const subject = (await embeddings.ofSubject(text, askedAt)) ?? embeddings.known(title);
  const { model, isMeasured } = embeddings.source;
  const vectors = isMeasured && subject?.isFamiliar && index.vectorsLike(model, subject.vector);
  if (!vectors) return new Map();

  const accept = (key: number) => index.entries[key] !== undefined && mayGuide(index.entries[key]);
  const near = neighboursOf(vectors, subject.vector, CONSIDERED, accept).filter(
    ({ cosine, score }) => cosine >= LEAST_COSINE && score >= LEAST_SCORE,
  );
  const best = near[0]?.score ?? 1;
  const chosen = near.slice(0, MOST).filter(({ score }) => score >= LEAST_SHARE * best);
  return new Map(chosen.map(({ key, score }) => [key, score / best]));
}
