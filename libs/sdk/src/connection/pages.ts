import { InvalidInputError, limits } from '@steward/api';

/** Follows page tokens to the end, or until there are `limit` items. */
export async function readPages<Page extends { nextPageToken: string }, Item>(
  read: (position: { pageSize: number; pageToken: string }) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
  limit = Infinity,
): Promise<Item[]> {
  if (limit !== Infinity && !(Number.isInteger(limit) && limit >= 0)) {
    throw new InvalidInputError('limit must be a whole number, 0 or more', { field: 'limit' });
  }
  const items: Item[] = [];
  let pageToken = '';
  while (items.length < limit) {
    const page = await read({ pageSize: Math.min(limit - items.length, limits.pageSize), pageToken });
    items.push(...itemsOf(page));
    pageToken = page.nextPageToken;
    if (!pageToken) break;
  }
  return items.slice(0, limit);
}
