import { BSON, type AggregationCursor, type FindCursor } from 'mongodb';

/** Keeps a reply under the 4 MiB that gRPC clients accept by default. */
const REPLY_BYTES = 2 * 2 ** 20;

/** Reads one page from a cursor that is sorted by `rank`, which is also the next page's token. */
export async function readPage<T extends { rank: string }>(
  cursor: FindCursor<T> | AggregationCursor<T>,
  size: number,
) {
  const records: T[] = [];
  let bytes = 0;
  for await (const record of cursor.limit(size + 1).batchSize(size + 2)) {
    if (records.length === size || bytes > REPLY_BYTES)
      return { records, nextPageToken: records.at(-1)?.rank };
    records.push(record);
    bytes += BSON.calculateObjectSize(record);
  }
  return { records };
}

/** Splits records into groups that each fit a reply. */
export function inReplies<T extends object>(records: T[]): T[][] {
  const groups: T[][] = [];
  let bytes = Infinity;
  for (const record of records) {
    if (bytes > REPLY_BYTES) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)?.push(record);
    bytes += BSON.calculateObjectSize(record);
  }
  return groups;
}
