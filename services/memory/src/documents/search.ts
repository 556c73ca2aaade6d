import type { DocumentHit } from '@steward/api/memory/v1/document';
import { allOf } from '@steward/service';
import type { Db } from 'mongodb';
import { excerptOf } from './excerpt';
import { documentsOf, toDocument, type DocumentRecord } from './records';

const MOST_WORDS = 32;

export async function searchDocuments(
  db: Db,
  projectId: string,
  query: string,
  limit: number,
): Promise<DocumentHit[]> {
  const scope = { projectId, archived: false };
  const toHit = (record: DocumentRecord, score: number, words: string[]) => ({
    document: { ...toDocument(record), content: undefined },
    excerpt: excerptOf(record.content, words),
    score,
  });

  // Only words are passed on, since MongoDB reads quotes and hyphens as operators.
  const words = (query.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []).slice(0, MOST_WORDS);
  const score = { $meta: 'textScore' } as const;
  const ranked = await documentsOf(db)
    .find<DocumentRecord & { score: number }>(
      { ...scope, $text: { $search: words.join(' ') } },
      { projection: { score }, sort: { score, rank: 1 }, limit },
    )
    .map((record) => toHit(record, record.score, words))
    .toArray();
  if (ranked.length > 0) return ranked;

  // The index knows nothing of symbols, parts of words, the commonest words, or scripts without spaces.
  const asTyped = { $regex: query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), $options: 'i' };
  return documentsOf(db)
    .find(allOf(scope, { $or: [{ title: asTyped }, { content: asTyped }] }), { sort: { rank: 1 }, limit })
    .map((record) => toHit(record, 0, [query]))
    .toArray();
}
