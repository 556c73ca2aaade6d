import { REPO, type Api } from './http';

/** Gitea leaves entries out of a page after it has cut it, so a short page need not be the last. */
export async function giteaTimeline<T extends { id: number }>(api: Api, number: number): Promise<T[]> {
  const entries = new Map<number, T>();
  for (let page = 1, fruitless = 0; fruitless < 2; page++) {
    const known = entries.size;
    const route = `GET ${REPO}/issues/{number}/timeline`;
    const found = await api.call<T[] | null>(route, { number, page, limit: 50 });
    for (const entry of found ?? []) entries.set(entry.id, entry);
    // The comments of one long review can fill a page, and are all left out.
    fruitless = entries.size > known ? 0 : fruitless + 1;
  }
  return [...entries.values()];
}
