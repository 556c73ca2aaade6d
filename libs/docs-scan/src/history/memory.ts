import { openCache } from '@steward/folder';
import type { Context } from '../context';

/** Keeps what history has answered for later scans, until the commit or the index changes. */
export function historyMemory({ folder: { root, state }, cache: options }: Context) {
  const cache = openCache<unknown>(state && options?.folder, `history/${options?.version ?? ''}/${root}`);
  if (cache.entries.get('') !== state) cache.entries.clear();
  cache.entries.set('', state);
  const { size } = cache.entries;

  return {
    /** The answer must be JSON. */
    async recall<Answer>(question: string, ask: () => Promise<Answer>): Promise<Answer> {
      if (!cache.entries.has(question)) cache.entries.set(question, await ask());
      return cache.entries.get(question) as Answer;
    },

    save(): void {
      if (cache.entries.size > size) cache.save();
    },
  };
}
