import type { SearchDocumentsResponse } from '@steward/api/memory/v1/document';
import { allOf } from '@steward/service';
import type { Db, Filter } from 'mongodb';
import { excerptOf } from './excerpt';
import { documentsOf, toDocument, type DocumentRecord } from './records';

const MOST_WORDS = 32;

export async function searchDocuments(
  db: Db,
  projectId: string,
  query: string,
  { limit, skip }: { limit: number; skip: number },
): Promise<SearchDocumentsResponse> {
  const scope = { projectId, archived: false };
  const window = { skip, limit: limit + 1 };
  const toPage = (records: (DocumentRecord & { score?: number })[], words: string[]) => ({
    hits: records.slice(0, limit).map((record) => ({
      document: { ...toDocument(record), content: undefined },
      excerpt: excerptOf(record.content, words),
      score: record.score ?? 0,
    })),
    nextPageToken: records.length > limit ? String(skip + limit) : '',
  });

  const find = (filter: Filter<DocumentRecord>) =>
    documentsOf(db)
      .find(allOf(scope, filter), { sort: { rank: 1 }, ...window })
      .toArray();
  const byId = { _id: { $regex: query } };
  if (/^d-[a-z\d]+$/.test(query) && (await documentsOf(db).findOne({ ...scope, ...byId })))
    return toPage(await find(byId), []);

  // Only words are passed on, since MongoDB reads quotes and hyphens as operators.
  const words = (query.match(/[\p{L}\p{M}\p{N}_]+/gu) ?? []).slice(0, MOST_WORDS);
  const score = { $meta: 'textScore' } as const;
  const byWords = { ...scope, $text: { $search: words.join(' ') } };
  const ranked = await documentsOf(db)
    .find(byWords, { projection: { score }, sort: { score, rank: 1 }, ...window })
    .toArray();
  if (ranked.length > 0 || (skip > 0 && (await documentsOf(db).findOne(byWords))))
    return toPage(ranked, words);

  // The index knows nothing of symbols, parts of words, the commonest words, or scripts without spaces.
  const asTyped = { $regex: query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), $options: 'i' };
  const ids = /^[a-z\d]{4,}$/.test(query) ? [byId] : [];
  return toPage(await find({ $or: [{ title: asTyped }, { content: asTyped }, ...ids] }), [query]);
}
