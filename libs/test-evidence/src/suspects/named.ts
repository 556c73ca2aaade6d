import { nameOf, type Files } from '../files';
import { printedPath } from '../locate';

const PATH_CHARACTER = String.raw`[\p{L}\p{N}\p{M}_.@+~%/-]`;
const WORD = new RegExp(`(?:file://)?${PATH_CHARACTER}+`, 'gu');
const PLAIN = new RegExp(`^${PATH_CHARACTER}+$`, 'u');
const MOST_SEARCHES = 200;
const ROOT = '/@root';

/** Returns a test for whether a text names a path of the repository. */
export function namedIn(passage: string, files: Files, isKnownTool: boolean): (path: string) => boolean {
  // The root's own path may hold spaces, which would split every path beneath it.
  const text = files.roots.reduce((it, root) => it.replaceAll(`${root}/`, `${ROOT}/`), passage);
  const inside = { ...files, roots: [ROOT] };
  const byName = new Map<string, { path: string; isExact: boolean }[]>();
  for (const word of new Set(text.match(WORD))) {
    const printed = word.includes('node_modules/')
      ? undefined
      : printedPath(inside, word.replace(/\.{1,3}$/, ''));
    if (!printed) continue;
    const name = nameOf(printed.path);
    if (!byName.get(name)?.push(printed)) byName.set(name, [printed]);
  }
  let searches = 0;

  return (path) => {
    const name = nameOf(path);
    if (!PLAIN.test(path) && searches++ < MOST_SEARCHES && standsAlone(text, path)) return true;
    // "test" and "error" are words before they are files.
    const isWord = (it: string) => /^\p{L}+$/u.test(it);
    const isNamed = (byName.get(name) ?? []).some((printed) => {
      if (isKnownTool && isWord(printed.path) && !printed.isExact) return false;
      if (printed.path === path) return true;
      if (printed.isExact || isWord(printed.path) || !path.endsWith(`/${printed.path}`)) return false;
      return files.kind(printed.path) !== 'file';
    });
    const stem = name.replace(/\.\w+$/, '');
    return (
      isNamed ||
      (!isKnownTool &&
        !isWord(stem) &&
        /\p{L}/u.test(stem) &&
        !!byName.get(stem)?.some((it) => it.path === stem && !files.kind(stem)))
    );
  };
}

function standsAlone(text: string, path: string): boolean {
  for (let at = text.indexOf(path); at !== -1; at = text.indexOf(path, at + 1)) {
    const [before, after] = [text.charAt(at - 1), text.slice(at + path.length, at + path.length + 2)];
    if (!/[\w.-]/.test(before) && !/^([\w/-]|\.\w)/.test(after)) return true;
  }
  return false;
}
