import { ancestorsOf, attempt, pathOf } from '@steward/folder';
import { fieldsOf, type Package } from '../project/packages';
import type { Project } from '../project/project';

export interface Installed {
  /** The programs that a dependency brings. Undefined if that is not known. */
  programsOf(name: string): string[] | undefined;
  /** Whether another package expects the project to provide it. Undefined if that is not known. */
  isPeer(name: string): boolean | undefined;
}

/** What lockfiles or node_modules, whichever are there, say of a package's dependencies. */
export function readInstalled({ read }: Project, owner: Package): Installed {
  const folders = ancestorsOf(`${owner.folder}/x`.replace(/^\//, ''));
  const nearest = (name: string) =>
    folders.map((folder) => read(pathOf(folder, name))).find((text) => text !== undefined);
  const json = (name: string) => attempt(() => fieldsOf(JSON.parse(nearest(name) ?? '')));
  const locked = fieldsOf(json('package-lock.json')?.packages);
  const manifests = new Map(
    [...owner.dependencies].map((name) => {
      const entry = locked[pathOf(owner.folder, 'node_modules', name)] ?? locked[`node_modules/${name}`];
      return [name, entry ? fieldsOf(entry) : json(`node_modules/${name}/package.json`)];
    }),
  );
  const otherLock = nearest('pnpm-lock.yaml') ?? nearest('yarn.lock') ?? '';
  const bunLock = nearest('bun.lock');
  const peers = new Set([
    ...[...(bunLock ?? '').matchAll(/"peerDependencies": \{([^}]*)\}/g)].flatMap(
      ([, block = '']) => block.match(/[^"]+(?=":)/g) ?? [],
    ),
    ...[
      ...Object.entries(locked).flatMap(([path, it]) => (path.includes('node_modules/') ? fieldsOf(it) : [])),
      ...manifests.values(),
    ].flatMap((it) => Object.keys(fieldsOf(fieldsOf(it).peerDependencies))),
    ...[...otherLock.matchAll(/^( +)peerDependencies:\r?\n((?:\1 .*\r?\n)+)/gm)].flatMap(
      ([, , block = '']) => block.match(/(?<=^ +["']?)[@\w][^"':\s]*/gm) ?? [],
    ),
  ]);
  const isKnown = (name: string) =>
    manifests.get(name) !== undefined ||
    bunLock !== undefined ||
    /^(lockfileVersion|__metadata):/m.test(otherLock);
  return {
    programsOf(name) {
      const manifest = manifests.get(name);
      return (
        manifest &&
        (typeof manifest.bin === 'string' ? [name.replace(/.*\//, '')] : Object.keys(fieldsOf(manifest.bin)))
      );
    },
    isPeer: (name) => peers.has(name) || (isKnown(name) ? false : undefined),
  };
}
