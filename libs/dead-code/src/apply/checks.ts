import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ancestorsOf, nameOf, pathOf } from '@steward/folder';
import { onPath } from '@steward/process';
import type { Graph } from '../graph/graph';
import { fieldsOf, type Package } from '../project/packages';

export interface Check {
  command: string;
  /** From the top of the repository. */
  folder: string;
}

/** For each stage in order, the names that its script may have. */
const STAGES = [
  ['typecheck', 'type-check', 'check-types', 'check:types', 'tsc'],
  ['lint'],
  ['build'],
  ['test'],
];

const managers = [
  {
    lockfile: 'pnpm-lock.yaml',
    run: 'pnpm run',
    relock: 'pnpm install --lockfile-only --offline --ignore-scripts --no-frozen-lockfile',
  },
  {
    lockfile: 'yarn.lock',
    beside: '.yarnrc.yml',
    run: 'yarn run',
    relock: 'YARN_ENABLE_NETWORK=0 YARN_ENABLE_IMMUTABLE_INSTALLS=0 yarn install --mode update-lockfile',
  },
  { lockfile: 'yarn.lock', run: 'yarn run' },
  { lockfile: 'bun.lock', run: 'bun run' },
  { lockfile: 'bun.lockb', run: 'bun run' },
  {
    lockfile: 'package-lock.json',
    run: 'npm run',
    relock: 'npm install --package-lock-only --offline --ignore-scripts --no-audit --no-fund',
  },
];

export function managerOf({ project: { files } }: Graph, path: string) {
  return ancestorsOf(path).flatMap((folder) =>
    managers
      .filter(
        ({ lockfile, beside = lockfile }) =>
          files.has(pathOf(folder, lockfile)) && files.has(pathOf(folder, beside)),
      )
      .map((it) => ({ ...it, folder })),
  )[0];
}

const distinct = <Item>(items: Item[]) => [...new Map(items.map((it) => [JSON.stringify(it), it])).values()];

/** The type check, lint, build and tests of the packages that hold these files, and of the repository's top. */
export function findChecks(graph: Graph, paths: string[]): Check[] {
  const { project, packages } = graph;
  const ofPackage = ({ folder, manifest }: Package): Check[] => {
    const scripts = fieldsOf(manifest.scripts);
    const run = managerOf(graph, pathOf(folder, 'package.json'))?.run ?? 'npm run';
    const canCompile =
      project.files.has(pathOf(folder, 'tsconfig.json')) &&
      existsSync(join(project.root, folder, 'node_modules/.bin/tsc'));
    return STAGES.flatMap((names, stage) => {
      const script = names.find(
        (name) => typeof scripts[name] === 'string' && !scripts[name].includes('no test specified'),
      );
      if (script) return { folder, command: `${run} ${script}` };
      return stage === 0 && canCompile ? { folder, command: 'node_modules/.bin/tsc --noEmit' } : [];
    });
  };
  const ofOther = (path: string): Check[] => {
    const near = (name: string) =>
      ancestorsOf(path).find((folder) => project.files.has(pathOf(folder, name))) ?? '';
    if (path.endsWith('.go'))
      return ['go vet ./...', 'go test ./...'].map((command) => ({ command, folder: near('go.mod') }));
    if (nameOf(path) === 'Cargo.toml' || path.endsWith('.rs'))
      return [{ command: 'cargo test --offline', folder: near('Cargo.toml') }];
    return path.endsWith('.py') && onPath('pytest').length > 0
      ? [{ command: 'pytest', folder: near('pyproject.toml') }]
      : [];
  };
  const owners = new Set([...paths, 'package.json'].map((path) => packages.of(path)));
  return distinct([...[...owners].flatMap(ofPackage), ...paths.flatMap(ofOther)]);
}

/** The commands that bring lockfiles in line with changed manifests, with no network. */
export function findRelocks(graph: Graph, paths: string[]): (Check & { lockfile: string })[] {
  return distinct(
    paths.flatMap((path) => {
      const cargo =
        nameOf(path) === 'Cargo.toml'
          ? ancestorsOf(path).find((it) => graph.project.files.has(pathOf(it, 'Cargo.lock')))
          : undefined;
      if (cargo !== undefined)
        return {
          command: 'cargo update --workspace --offline',
          folder: cargo,
          lockfile: pathOf(cargo, 'Cargo.lock'),
        };
      const manager = nameOf(path) === 'package.json' ? managerOf(graph, path) : undefined;
      return manager?.relock
        ? {
            command: manager.relock,
            folder: manager.folder,
            lockfile: pathOf(manager.folder, manager.lockfile),
          }
        : [];
    }),
  );
}
