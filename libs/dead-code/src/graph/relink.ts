import { ancestorsOf, isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import { sourcesOf } from '../project/finder';
import { isJudged } from '../project/kinds';
import type { Project } from '../project/project';

/** A path can lead to these without saying so: a folder stands for its index, and a build for its source. */
const IMPLIED = /^(index|src|source|lib)$/;
const SETTINGS = /(^|\/)(package|[^/]*[jt]sconfig[^/]*)\.json$/;
/** As in `"./icons/*": "./src/icon-*.ts"`, where an import has only a part of the file's name. */
const PART_OF_A_NAME = /[\w-]\*|\*[\w-]/;
const MOST_NAMES = 100;

/**
 * Returns what tells whether a file may refer to others than it did, now that some have come or gone. A path has the
 * name of the file or the folder that it leads to. Undefined where that may not hold, and any file may.
 */
export function relinker(project: Project, before: string[], changed: string[]) {
  const foldersOf = (paths: string[]) => [...new Set(paths.filter(isJudged).flatMap(ancestorsOf))];
  const isNew = (folder: string) =>
    folder !== '' && !before.some((it) => it.startsWith(`${folder}/`) && isJudged(it));
  if (changed.length > MOST_NAMES) return undefined;
  const names = [...changed, ...foldersOf(changed).filter(isNew)].map((path) =>
    nameOf(path).replace(/^_+|\..*/g, ''),
  );
  if (names.some((name) => IMPLIED.test(name) || !/^[\w-]+$/.test(name))) return undefined;
  const named = new RegExp(`(?<![a-z\\d])(?:${names.join('|')})(?![a-z\\d])`, 'i');
  const mayLeadThere = (text = '') => named.test(text) || PART_OF_A_NAME.test(text);
  for (const path of project.files)
    if (SETTINGS.test(path) && mayLeadThere(project.read(path))) return undefined;

  const hasName = (texts?: string[]) => texts?.some((it) => named.test(it)) === true;
  const importsName = (all?: { specifier: string }[]) => all?.some((it) => named.test(it.specifier)) === true;
  const hasChanged = (folder: string) =>
    [folder, ...sourcesOf(folder)].some((it) => changed.some((path) => isWithin(it, path)));
  /** `folders` are those that its strings were found to name. */
  return (from: string, folders: string[]): boolean => {
    const {
      imports,
      reexports,
      exports,
      strings,
      settings,
      prose,
      anchored = [],
      loads,
    } = project.facts(from);
    return (
      Boolean(loads?.length) ||
      folders.some(hasChanged) ||
      anchored.some((it) => it.includes('*') || hasChanged(pathOf(parentOf(from), it))) ||
      [imports, reexports].some(importsName) ||
      [strings, settings, prose, anchored].some(hasName) ||
      exports?.some((it) => hasName(it.names)) === true
    );
  };
}
