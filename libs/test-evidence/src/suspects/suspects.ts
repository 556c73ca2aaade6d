import { folderOf, nameOf, type Files } from '../files';
import type { Failure } from '../model';
import { importsOf } from './imports';
import { namedIn } from './named';

export interface ChangedPaths {
  taskId: string;
  paths: string[];
}

interface Suspect {
  taskId: string;
  cause: 'named' | 'like_name' | 'imported';
  path: string;
}

/** "cart" for cart.js, cart.test.js, test_cart.py, CartTest.java and cart/index.ts. */
function subjectOf(path: string): string {
  const stem = (nameOf(path).split('.')[0] ?? '').replace(
    /^test[_-]|[_-](test|spec)s?$|(?<=.)(Tests?|IT|Spec)$/g,
    '',
  );
  if (!/^(index|mod|lib|main|__init__|tests?|)$/.test(stem)) return stem.toLowerCase().replace(/[_-]/g, '');
  const folder = folderOf(path).replace(/(^|\/)(src|lib|_*tests?_*|specs?)$/, '');
  return folder && subjectOf(folder);
}

/** The changes that a failure points to, each with its strongest cause, the strongest first. */
export function findSuspects(failure: Failure, changes: ChangedPaths[], files: Files): Suspect[] {
  const suspects = new Map<string, Suspect>();
  function add(cause: Suspect['cause'], distanceOf: (path: string) => number | undefined): number {
    const found = changes.flatMap(({ taskId, paths }) => {
      if (suspects.has(taskId)) return [];
      const near = paths.map((path) => ({ taskId, path, distance: distanceOf(path) ?? Infinity }));
      return (
        near.filter(({ distance }) => distance < Infinity).sort((a, b) => a.distance - b.distance)[0] ?? []
      );
    });
    for (const { taskId, path } of found.sort((a, b) => a.distance - b.distance))
      suspects.set(taskId, { taskId, cause, path });
    return found.length;
  }
  const where = (isIt: (path: string) => boolean) => (path: string) => (isIt(path) ? 0 : undefined);

  const own = new Set(failure.tests.map(({ file }) => file).filter(Boolean));
  for (const passage of failure.passages) {
    const isNamed = namedIn(passage, files, failure.isKnownTool);
    if (
      add(
        'named',
        where((path) => own.has(path) || isNamed(path)),
      ) > 0
    )
      break;
  }
  if (own.size > 0) {
    const subjects = new Set([...own].map(subjectOf).filter(Boolean));
    add(
      'like_name',
      where((path) => !/\.(md|rst|txt)$/.test(path) && subjects.has(subjectOf(path))),
    );
    const imports = suspects.size < changes.length ? importsOf(files, [...own]) : undefined;
    add('imported', (path) => imports?.get(path));
  }
  return [...suspects.values()];
}
