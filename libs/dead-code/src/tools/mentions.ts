import { isAsset } from '../project/kinds';
import { read } from './project';
import type { Project } from './tool';

/** In a string, as in a notebook, a word may come straight after an escaped line break or tab. */
const wordsOf = (text: string) =>
  text.match(/[\p{L}\p{N}_]+/gu)?.concat(text.match(/(?<=\\[nrt])[\p{L}\p{N}_]+/gu) ?? []) ?? [];

/**
 * Returns what counts a word in a file, be it in code, a string or a comment. A tool sees one platform and one set
 * of features, and no name in a string, so its claim holds only for a name that is written nowhere else.
 */
export function mentionsIn(project: Project): (path: string, word: string) => number {
  const counts = new Map<string, Map<string, number>>();
  return (path, word) => {
    let own = counts.get(path);
    if (!own) {
      counts.set(path, (own = new Map<string, number>()));
      const text = isAsset(path) ? '' : read(project, path);
      if (!text.includes('\0')) for (const it of wordsOf(text)) own.set(it, (own.get(it) ?? 0) + 1);
    }
    return own.get(word) ?? 0;
  };
}
