import { attempt, isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import { workspaceFiles } from '../entries/manifest';
import { hasExtension } from '../facts/words';
import type { Facts } from '../facts/facts';
import { withSources, type Finder } from '../project/finder';
import { isAsset, isCode, isConfig, isJudged, isScript, stemOf, withoutExtension } from '../project/kinds';
import { packageNameOf, type Packages } from '../project/packages';
import type { Doubt } from '../report';
import { matcherOf, matching } from './patterns';

/** Something that may reach files, though nothing shows that it does. */
export interface Hint {
  reaches: string[] | ((path: string) => boolean);
  /** What `reaches` is made from, if it is a function. */
  pattern?: string;
  /** Set if it reaches all of this folder. */
  folder?: string;
  reason: Doubt;
  why: string;
}

export interface Mentioned {
  files: string[];
  hints: Hint[];
}

/** Naming one of these says where the code is, and not that all of it is loaded. */
const SOURCE_ROOT =
  /^(src|source|lib|libs|app|apps|packages|services|components|utils|client|server|dist|build|out)$/;

/** Finds the files that a file's strings name. With `patterns`, it only makes the hints of those again. */
export function mentionsOf(
  from: string,
  facts: Facts,
  finder: Finder,
  packages: Packages,
  all: Set<string>,
  patterns?: string[],
) {
  const [folder, home] = [parentOf(from), packages.of(from).folder];
  const bases = [...new Set([folder, home, ''])];
  const isLoader = facts.listsFolders === true || facts.loadsUnknown === true;
  const takesBareNames = isLoader || isConfig(from) || !isCode(from);

  function ofFolder(path: string, isSure: boolean, into: Mentioned): void {
    if (isWithin(path, folder) && !(path === folder && isLoader)) return;
    const isRoot = SOURCE_ROOT.test(nameOf(path)) || packages.of(`${path}/x`).folder === path;
    if (isRoot && !(isLoader && isSure)) return;
    const files = withSources(path, (it) => (it === home ? [] : finder.within(it))).filter(isJudged);
    // Serving a folder does not show that anyone asks for its files.
    if (/^(public|static)$/.test(nameOf(path))) return;
    if (isSure) into.files.push(...files);
    else if (files.length > 0)
      into.hints.push({
        reaches: files,
        folder: path,
        reason: 'named',
        why: `${from} names its folder, ${path}`,
      });
  }

  function ofPattern(pattern: string, into: Mentioned): void {
    const tail = pattern.replace(/^(\.{0,2}\/|[@~]\/|\*+\/?)+/, '');
    const [first = '', second = ''] = tail.split('/');
    const hasFolder =
      /(^|\/)[\w-]+\//.test(tail) &&
      !(SOURCE_ROOT.test(first) && (second === '**' || tail === 'packages/*' || tail === 'apps/*'));
    // As `*.check.js` does, it picks files by their name wherever they are.
    const picksByName = takesBareNames && /\*[._-][\w-]+\.[^/]+$/.test(pattern);
    const forCode =
      picksByName ||
      (hasFolder &&
        (hasExtension(pattern) || pattern.endsWith('.*') || pattern.startsWith('.') || takesBareNames));
    const forAssets = hasFolder || isAsset(`x${pattern}`);
    if (!forCode && !forAssets) return;
    // An address or a name can lead to another package's assets.
    const isSpecific = /[\w-]{4}/.test(withoutExtension(tail));
    let matcher: RegExp | undefined;
    const reaches = (path: string) =>
      (isAsset(path) ? forAssets : forCode) &&
      (isWithin(home, path) || pattern.startsWith('..') || (isAsset(path) && isSpecific)) &&
      (matcher ??= matcherOf(hasFolder ? tail : `*${tail}`, false)).test(path);
    into.hints.push({
      reaches,
      pattern,
      reason: 'computed-path',
      why: `${from} builds a path that may be this one, ${pattern}`,
    });
  }

  function ofString(written: string, isActive: boolean, into: Mentioned): void {
    if (!takesBareNames && !written.includes('.') && !written.includes('/')) return;
    const workspace = written.includes('/') ? packages.named(packageNameOf(written)) : undefined;
    if (workspace && !written.includes('*')) into.files.push(...workspaceFiles(workspace, written, finder));
    const isAliased = /^[~@]+\//.test(written);
    const text = clean(isAliased ? written.replace(/^[~@]+/, '.') : written);
    if (text.includes('*')) {
      if (isActive) ofPattern(text, into);
      // The unknown part may be only the start, as in `${root}/worker.js`.
      if (!/^\*+\/[^*]+$/.test(text)) return;
    }
    const isBare = !text.includes('/') && !text.includes('.');
    // Serverless platforms name a handler as `file.export`.
    const isHandler =
      !isCode(from) && !isJudged(text) && /\.\w+$/.test(text) && !all.has(pathOf(folder, text));
    const partial = text.includes('/') && !isJudged(text) ? [text.replace(/[^/]*$/, '_$&')] : [];
    const names = [text, ...partial, ...(isHandler ? [withoutExtension(text)] : [])].filter((it) =>
      finder.mayHave(it),
    );
    if ((isBare && !takesBareNames) || names.length === 0) return;
    // Settings name files from the source folder too.
    const roots = isAliased || isConfig(from) ? [...bases, pathOf(home, 'src'), pathOf(home, 'app')] : bases;
    const places =
      isAsset(text) || text.startsWith('/')
        ? [...roots, pathOf(home, 'public'), pathOf(home, 'static')]
        : roots;
    const spellings = names.flatMap((name) => places.map((base) => pathOf(base, name)));
    const exact = spellings
      .flatMap((path) => finder.at(path))
      .filter((file) => !isBare || stemOf(file) !== 'index');
    into.files.push(...exact);
    if (
      isActive &&
      (isScript(from) ? takesBareNames || text.includes('/') : /\.(json|ya?ml|toml)$/.test(from) && !isBare)
    )
      for (const base of roots) ofFolder(pathOf(base, text), false, into);
    if (exact.length > 0 || isBare) return;

    const tail = (names[0] ?? text).replace(/^(\.{0,2}\/|[@~*]+\/|(dist|build|out)\/)+/, '');
    if (isAsset(text)) into.files.push(...finder.endingIn(nameOf(text)));
    else if (
      tail.includes('/') ||
      ((isCode(tail) || (isConfig(from) && tail !== text)) && !tail.startsWith('index'))
    ) {
      const reaches = finder.endingIn(tail);
      if (reaches.length > 0)
        into.hints.push({
          reaches,
          reason: 'named',
          why: `${from} has a string that may name it, "${text}"`,
        });
    }
  }

  function ofLoad(pattern: string, into: Mentioned): void {
    const isRelative = /^\.\.?\//.test(pattern);
    const path = isRelative ? pathOf(folder, pattern) : pattern.replace(/^([@~#$][^/]*\/|\*+\/|\/)+/, '');
    const files = withSources(path, (it) => matching(all, it, isRelative));
    const start = parentOf(path.slice(0, path.indexOf('*') + 1));
    if (start === folder || !isWithin(start, folder)) into.files.push(...files);
    else
      into.hints.push({
        reaches: files,
        reason: 'computed-path',
        why: `${from} imports a path that is worked out at run time, ${pattern}`,
      });
  }

  function ofAnchored(text: string, into: Mentioned): void {
    const path = pathOf(folder, text);
    if (!path.includes('*')) {
      into.files.push(
        ...finder.at(path).filter((file) => hasExtension(text) || !isWithin(parentOf(file), folder)),
      );
      ofFolder(path, true, into);
    } else if (isWithin(parentOf(path.slice(0, path.indexOf('*') + 1)), folder) && !isLoader)
      ofPattern(text, into);
    else ofLoad(text, into);
  }

  const found: Mentioned = { files: [], hints: [] };
  for (const pattern of patterns ?? []) ofPattern(pattern, found);
  if (patterns) return { ...found, owned: [] };
  for (const text of facts.strings ?? []) ofString(text, true, found);
  for (const text of facts.settings ?? []) ofString(text, false, found);
  for (const text of facts.anchored ?? []) ofAnchored(text, found);
  for (const text of facts.loads ?? []) ofLoad(text, found);
  for (const text of facts.prose ?? []) {
    const named: Mentioned = { files: [], hints: [] };
    ofString(text, false, named);
    const reaches = [
      ...named.files,
      ...named.hints.flatMap((it) => (Array.isArray(it.reaches) ? it.reaches : [])),
    ];
    if (reaches.length > 0) found.hints.push({ reaches, reason: 'named', why: `${from} speaks of it` });
  }
  const owned = (facts.exports ?? []).flatMap(({ name, names = [] }) =>
    names.flatMap((text) => {
      const named: Mentioned = { files: [], hints: found.hints };
      ofString(text, true, named);
      return named.files.map((file) => ({ file, owner: name }));
    }),
  );
  return { ...found, owned };
}

/** Without an address's host, query and escapes. */
function clean(text: string): string {
  if (!/[?#%]|\/\/|\/$/.test(text)) return text;
  const path = text.replace(/^(\w+:)?\/\/[^/]*|(?<=.)[?#].*$|\/$/g, '');
  return attempt(() => decodeURIComponent(path)) ?? path;
}
