import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { openCache, type Cache, type CacheOptions } from '@steward/folder';
import { withDeadline } from '../deadline';
import type { Dialect, FullPage, Page } from './page';
import { parsePage } from './parse';
import { restored, stored, type Stored } from './stored';
import { textOf, type Text } from './text';

const MOST_BYTES = 32 * 2 ** 20;

/** Pages with fixes that are not written yet. */
export type Drafts = Map<string, { before: Buffer; after: Buffer }>;

/** Reads each page once. One that cannot be read is undefined, and is noted in `problems`. */
export class Pages {
  readonly problems = new Map<string, string>();
  readonly #cache: Cache<{ stamp: string; page: Stored }>;
  readonly #outlines = new Map<string, Page | undefined>();
  readonly #full = new Map<string, FullPage | undefined>();
  #hasChanged = false;

  constructor(
    private readonly root: string,
    private readonly dialectOf: (path: string) => Dialect,
    cache?: CacheOptions,
    private readonly drafts: Drafts = new Map(),
  ) {
    this.#cache = openCache(cache?.folder, `pages/${cache?.version ?? ''}/${root}`);
  }

  text(path: string): Text {
    const [file, draft] = [`${this.root}/${path}`, this.drafts.get(path)];
    if (draft) return textOf(draft.after);
    if (statSync(file).size > MOST_BYTES) throw new Error(`it is larger than ${MOST_BYTES / 2 ** 20} MiB`);
    return textOf(readFileSync(file));
  }

  stampOf(path: string): { stamp: string; ctimeMs: number } {
    const draft = this.drafts.get(path);
    if (draft) return { stamp: createHash('sha1').update(draft.after).digest('hex'), ctimeMs: Infinity };
    const { ctimeMs, size, ino } = statSync(`${this.root}/${path}`);
    return { stamp: `${this.dialectOf(path)}/${ctimeMs}/${size}/${ino}`, ctimeMs };
  }

  outline(path: string): Page | undefined {
    if (this.#full.has(path)) return this.#full.get(path);
    return this.#once(this.#outlines, path, () => {
      const { stamp, ctimeMs } = this.stampOf(path);
      const cached = this.#cache.entries.get(path);
      if (cached?.stamp === stamp) return restored(cached.page);
      // A file that is written again within one tick of its file system's clock would look unchanged.
      const isSettled = Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 20);
      const page = this.#parse(path, false);
      if (isSettled) this.#cache.entries.set(path, { stamp, page: stored(page) });
      this.#hasChanged = true;
      return page;
    });
  }

  full(path: string): FullPage | undefined {
    return this.#once(this.#full, path, () => this.#parse(path, true));
  }

  saveCache(exists: (path: string) => boolean): void {
    if (!this.#hasChanged) return;
    const { entries } = this.#cache;
    for (const path of entries.keys()) if (!this.#outlines.has(path) && !exists(path)) entries.delete(path);
    this.#cache.save();
  }

  #parse(path: string, full: boolean): FullPage {
    const { text, onlyAscii } = this.text(path);
    const page = withDeadline(() => parsePage(text, this.dialectOf(path), full), text.length);
    if (onlyAscii) page.onlyAscii = true;
    return page;
  }

  #once<Read>(known: Map<string, Read | undefined>, path: string, read: () => Read): Read | undefined {
    if (known.has(path) || this.problems.has(path)) return known.get(path);
    try {
      known.set(path, read());
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      this.problems.set(path, code ? `it cannot be read (${code})` : message);
    }
    return known.get(path);
  }
}
