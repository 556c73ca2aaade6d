import { joinPath, nameOf, readJson, type Files } from './files';

const MOST_CANDIDATES = 30;
const byName = new WeakMap<Files, Map<string, string[]>>();

/** A printed path, from the root if it was absolute and otherwise from some folder. Undefined if it lies outside. */
export function printedPath(
  { roots }: Files,
  printed: string,
): { path: string; isExact: boolean } | undefined {
  const text = printed.startsWith('file://') ? decodeUrl(printed.slice('file://'.length)) : printed;
  const root = roots.find((it) => `${text}/`.startsWith(`${it}/`));
  if (root === undefined && text.startsWith('/')) return undefined;
  const path = joinPath(root === undefined ? text : text.slice(root.length + 1));
  if (!path.startsWith('../')) return { path, isExact: root !== undefined };
  return root === undefined ? { path: path.replace(/^(\.\.\/)+/, ''), isExact: false } : undefined;
}

function decodeUrl(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function endingIn(files: Files, suffix: string): string[] {
  let index = byName.get(files);
  if (!index) {
    byName.set(files, (index = new Map<string, string[]>()));
    for (const path of files.list())
      if (!index.get(nameOf(path))?.push(path)) index.set(nameOf(path), [path]);
  }
  const found = index.get(nameOf(suffix)) ?? [];
  return found.filter((path) => `/${path}`.endsWith(`/${suffix}`)).slice(0, MOST_CANDIDATES);
}

/**
 * Finds a test's file from paths that may start in any folder. It prefers one in `scope`, which is the folder or
 * the name of the package that printed it, and then one that holds `marker`.
 */
export function locate(files: Files, guesses: string[], marker: string, scope = ''): string {
  const paths = guesses.flatMap((guess) => printedPath(files, guess) ?? []).filter(({ path }) => path !== '');
  const holdsIt = (path: string) => files.read(path)?.includes(marker) ?? false;
  const folder = printedPath(files, scope)?.path ?? '';
  const isOf = (base: string) => {
    const { name } = readJson(files, joinPath(base, 'package.json'));
    return base === folder || name === scope || nameOf(base).replaceAll('-', '_') === scope;
  };
  // The usual cases need no walk of the checkout.
  for (const { path, isExact } of paths) {
    const near = isExact ? path : joinPath(folder, path);
    if (isExact ? files.kind(near) === 'file' : holdsIt(near)) return near;
    if (!isExact && isOf('') && holdsIt(path)) return path;
  }
  const candidates = paths.flatMap(({ path, isExact }) =>
    (isExact ? [] : endingIn(files, path)).map((file) => ({
      file,
      score: 2 * Number(scope !== '' && isOf(joinPath(file.slice(0, -path.length)))) + Number(holdsIt(file)),
    })),
  );
  return candidates.sort((a, b) => b.score - a.score)[0]?.file ?? '';
}
