import { isAsset } from '../project/kinds';
import { read } from './project';
import type { Project } from './tool';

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
      if (!text.includes('\0'))
        for (const [it] of text.matchAll(/[\p{L}\p{N}_]+/gu)) own.set(it, (own.get(it) ?? 0) + 1);
    }
    return own.get(word) ?? 0;
  };
}
