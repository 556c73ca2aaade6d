import { existsSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { git } from '@steward/git';
import { cargoManager } from './managers/cargo';
import type { Manager } from './managers/manager';
import { nodeManager } from './managers/node';
import { pipManager } from './managers/pip';
import { knowsIndexes } from './managers/pip-indexes';
import { readPyproject } from './managers/python';
import { uvManager } from './managers/uv';
import { readText } from './tools';

export interface Scope {
  /** A folder of a git repository. */
  folder: string;
  /** Globs of paths to leave out, from that folder. */
  ignore: string[];
}

export interface Coverage {
  checked: string[];
  /** Manifests and lockfiles that nothing is known of. */
  unchecked: string[];
}

const NOT_OURS = /(^|\/)(node_modules|vendor|third_party|(__)?fixtures(__)?|testdata|examples)\//;
const REQUIREMENTS = /(^|\/)(requirements\/[^/]+|[^/]*(requirements|constraints)[^/]*)\.(txt|in)$/;
const OTHERS =
  /^(go\.mod|Gemfile|composer\.json|pom\.xml|build\.gradle(\.kts)?|mix\.exs|Pipfile|setup\.py|environment\.ya?ml|pylock\.toml|deno\.lock|.*\.csproj)$/;

/** Each kind's manifest, the lockfiles that Steward can work with, and those that it cannot. */
const kinds = [
  {
    manifest: 'package.json',
    lockfiles: ['pnpm-lock.yaml', 'npm-shrinkwrap.json', 'package-lock.json'],
    foreign: ['yarn.lock', 'bun.lock', 'bun.lockb'],
    open: nodeManager,
  },
  { manifest: 'Cargo.toml', lockfiles: ['Cargo.lock'], foreign: [], open: cargoManager },
  {
    manifest: 'pyproject.toml',
    lockfiles: ['uv.lock'],
    foreign: ['poetry.lock', 'pdm.lock'],
    open: uvManager,
  },
];

export const excluding = (globs: string[]) =>
  globs
    .filter(Boolean)
    .flatMap((glob) => [glob, `${glob.replace(/\/$/, '')}/**`])
    .map((glob) => `:(exclude,glob)${glob}`);

/** Gives `work` each set of dependencies in turn. It throws if there is none, or at the first that fails. */
export async function forEachManager(
  scope: Scope,
  work: (manager: Manager, file: string) => Promise<void>,
): Promise<Coverage> {
  const root = realpathSync(scope.folder);
  const list = async (...args: string[]) =>
    (await git(root, ['ls-files', '-z', ...args])).stdout.split('\0').filter(Boolean);
  const tracked = (await list('--', '.', ...excluding(scope.ignore))).filter(
    (path) => !NOT_OURS.test(path) && existsSync(join(root, path)),
  );
  const has = new Set(tracked);
  const checked: string[] = [];
  const covered = new Set<string>();

  async function visit(file: string, open: () => Promise<Manager> | Manager, lockfile = file): Promise<void> {
    // Without a lockfile, one is made to learn what an install would choose.
    const isOurs = !existsSync(join(root, lockfile));
    try {
      const manager = await open();
      await work(manager, file);
      checked.push(file);
      for (const path of manager.files) covered.add(relative(root, path));
    } catch (cause) {
      const wayOut = `To leave it out, give --ignore, or the playbook's IGNORE, the value ${file}`;
      throw new Error(`${file} could not be checked: ${(cause as Error).message}\n${wayOut}`, { cause });
    } finally {
      if (isOurs) await rm(join(root, lockfile), { force: true });
    }
  }

  const loose: string[] = [];
  for (const { manifest, lockfiles, foreign, open } of kinds) {
    for (const path of tracked.filter((it) => basename(it) === manifest)) {
      const beside = (name: string) => join(dirname(path), name);
      const lockfile = lockfiles.map(beside).find((it) => has.has(it));
      if (lockfile) await visit(lockfile, () => open(join(root, lockfile)));
      // A lockfile that is committed here has been left out by `ignore`, or is another tool's.
      else if (
        (await list('--', ...[...lockfiles, ...foreign].map((it) => `:(literal)${beside(it)}`))).length > 0
      )
        continue;
      else if (manifest === 'pyproject.toml') loose.push(path);
      else if (!foldersAbove(path).some((folder) => has.has(join(folder, manifest)))) {
        const name =
          manifest === 'package.json' && has.has(beside('pnpm-workspace.yaml'))
            ? lockfiles[0]
            : lockfiles.at(-1);
        await visit(path, () => open(join(root, beside(name ?? ''))), beside(name ?? ''));
      }
    }
  }

  const forPip: string[] = [];
  for (const path of tracked.filter((it) => REQUIREMENTS.test(it)))
    if (!/^#\s+uv export/m.test(await readText(join(root, path)))) forPip.push(path);
  for (const path of loose.filter((it) => !covered.has(it)))
    if ((await readPyproject(join(root, path))).required) forPip.push(path);
  // pip leaves these behind when it reads a folder that is named with `-e`.
  const listEggs = () => list('--others', '--directory', '--', ':(glob)**/*.egg-info/**');
  const eggs = forPip.length > 0 ? await listEggs() : [];
  for (const folder of new Set(forPip.map(dirname))) {
    const files = forPip.filter((path) => dirname(path) === folder);
    const main =
      files.find((it) => basename(it) === 'requirements.txt') ?? files.find((it) => !it.endsWith('.in'));
    const paths = files.map((path) => join(root, path));
    if (main && (await knowsIndexes(paths))) await visit(main, () => pipManager(paths));
  }
  for (const path of forPip.length > 0 ? await listEggs() : [])
    if (path.endsWith('.egg-info/') && !eggs.includes(path)) await rm(join(root, path), { recursive: true });

  const unchecked: string[] = [];
  for (const path of tracked.filter((it) => !covered.has(it))) {
    const isManifest = kinds.some(({ manifest }) => manifest === basename(path));
    const hasNeeds = isManifest && /dependenc/i.test(await readText(join(root, path)));
    const isLockfile = kinds.some(({ lockfiles, foreign }) =>
      [...lockfiles, ...foreign].includes(basename(path)),
    );
    if (hasNeeds || isLockfile || OTHERS.test(basename(path)) || REQUIREMENTS.test(path))
      unchecked.push(path);
  }
  if (checked.length > 0) return { checked, unchecked };
  const others =
    unchecked.length > 0 ? ` These are for other tools: ${unchecked.slice(0, 10).join(', ')}` : '';
  throw new Error(
    `nothing was checked, since no project of npm, pnpm, pip, uv or Cargo is committed here.${others}`,
  );
}

function foldersAbove(path: string): string[] {
  const parts = path.split('/').slice(0, -1);
  return parts.map((_, index) => parts.slice(0, index).join('/'));
}
