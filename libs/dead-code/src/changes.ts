import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { attempt, isWithin } from '@steward/folder';
import { git, gitText } from '@steward/git';
import { decode } from '@steward/text';
import type { Facts } from './facts/facts';
import { heldIn, type Analysis } from './findings/analysis';
import type { Lookup } from './graph/resolve';
import { isCode } from './project/kinds';
import { withVersions, type Project } from './project/project';
import { CleanupError, type Suspect } from './report';

export interface Change {
  /** Files or folders, from the current folder or the scanned one. A deleted file counts too. */
  files: string[];
  /** The commit before the change. By default the last one in which the files were different. */
  base?: string;
}

type Versions = Map<string, string | undefined>;

/** Returns what tells the findings in changed files, in their dead chains, and those that the change orphaned. */
export async function changeFilter(
  now: Analysis,
  lookup: Lookup,
  change: Change,
): Promise<(suspect: Suspect) => boolean> {
  const { project, links } = now.graph;
  const changed = new Set(change.files.flatMap((file) => filesAt(project, file)));
  const versions = await earlierVersions(project, [...changed], change.base);
  const unknown = [...changed].find(
    (path) => versions.get(path) === undefined && !existsSync(join(project.root, path)),
  );
  if (
    unknown !== undefined &&
    change.base === undefined &&
    project.isRepository &&
    !(await wasEverThere(project, unknown))
  )
    throw new CleanupError(`${unknown} is no file of ${project.root}, and never was.`);

  const isOwn = ({ path }: Suspect) => changed.has(path);
  const chains = new Set(
    now.suspects.flatMap((it) => (isOwn(it) && it.symbol === undefined ? (it.root ?? it.path) : [])),
  );
  // With no earlier version to compare, any export of what the file imports may be its orphan.
  const neighbours = new Set(
    [...changed].flatMap((path) =>
      project.isRepository ? [] : (links.get(path)?.edges ?? []).map(({ to }) => to),
    ),
  );
  let heldBefore: ReturnType<typeof heldIn> | undefined;
  const before = withVersions(project, versions);
  const mayOrphan = [...versions.keys()].some((path) => {
    if (!isCode(path) || !project.files.has(path)) return true;
    return before.files.has(path)
      ? !onlyAdds(before.facts(path), project.facts(path))
      : mayShadow(before, path);
  });
  const isOrphan = (suspect: Suspect) =>
    mayOrphan && !(heldBefore ??= heldIn(before, lookup, now.graph))(suspect);
  return (suspect) =>
    isOwn(suspect) ||
    chains.has(suspect.root ?? '') ||
    (suspect.kind === 'export' && (neighbours.has(suspect.path) || neighbours.has(suspect.root ?? ''))) ||
    isOrphan(suspect);
}

/** Whether a file still refers to all that it did. Most edits do, and they orphan nothing. */
function onlyAdds(before: Facts, after: Facts): boolean {
  const itemsOf = ({ digest: _, exports, ...rest }: Facts) =>
    Object.entries({ ...rest, exports: exports?.map((it) => ({ ...it, line: 0 })) ?? 'unknown' }).flatMap(
      ([key, value]) => [value].flat().flatMap((item) => (item ? `${key} ${JSON.stringify(item)}` : [])),
    );
  const kept = new Set(itemsOf(after));
  // A new export can hide one that `export *` brought.
  return !after.reexports?.length && itemsOf(before).every((item) => kept.has(item));
}

/** A new file can take the imports that led to a file or a folder of its name. */
function mayShadow({ files }: Project, path: string): boolean {
  const [name = ''] = basename(path).split('.');
  return name === 'index' || [...files].some((other) => `/${other}`.includes(`/${name}`));
}

function filesAt({ root, inside, files }: Project, given: string): string[] {
  const real = (path: string) =>
    join(attempt(() => realpathSync(dirname(path))) ?? dirname(path), basename(path));
  const paths = [resolve(given), resolve(root, inside, given), resolve(root, given)]
    .map((path) => relative(root, real(path)))
    .filter((path) => !isWithin('..', path));
  const path = paths.find((it) => existsSync(join(root, it))) ?? paths[0];
  if (path === undefined) throw new CleanupError(`${given} is outside ${root}.`);
  const below = files.has(path) ? [] : [...files].filter((file) => isWithin(path, file));
  return below.length > 0 ? below : [path];
}

const literal = { env: { GIT_LITERAL_PATHSPECS: '1' } };

async function wasEverThere({ root }: Project, path: string): Promise<boolean> {
  return (await gitText(root, ['rev-list', '-1', '--all', '--', path], literal)) !== '';
}

async function earlierVersions(project: Project, paths: string[], base?: string): Promise<Versions> {
  if (!project.isRepository || paths.length === 0) return new Map();
  const atBase = await versionsAt(project, base ?? 'HEAD', paths);
  if (base !== undefined || paths.some((path) => atBase.get(path) !== project.read(path))) return atBase;
  const last = await gitText(
    project.root,
    ['rev-list', '-1', '--ignore-missing', 'HEAD', '--', ...paths.slice(0, 500)],
    literal,
  );
  return versionsAt(project, `${last || 'HEAD'}^`, paths);
}

async function versionsAt({ root }: Project, commit: string, paths: string[]): Promise<Versions> {
  const asked = paths.filter((path) => !path.includes('\n'));
  const input = asked.map((path) => `${commit}:${path}\n`).join('');
  const { bytes } = await git(root, ['cat-file', '--batch'], { input });
  let at = 0;
  return new Map(
    asked.map((path) => {
      const start = bytes.indexOf('\n', at) + 1;
      const [, type, size] = /^\w+ (\w+) (\d+)\n$/.exec(bytes.toString('utf8', at, start)) ?? [];
      at = size === undefined ? start : start + Number(size) + 1;
      return [path, type === 'blob' ? decode(bytes.subarray(start, at - 1)) : undefined];
    }),
  );
}
