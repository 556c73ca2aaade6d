import { once } from 'node:events';
import type { CleanupReport } from '@steward/dead-code';
import { LRUCache } from 'lru-cache';
import type { Worktree } from '../../workspace';

interface Edit {
  worktree: Pick<Worktree, 'git'>;
  /** A commit of the mirror's, which other worktrees can read too. */
  base: string;
  /** The worktree's files. */
  tree: string;
  paths: string[];
  signal?: AbortSignal;
}

type Report = Pick<CleanupReport, 'routes'>;

/** The blob of each path that differs from a commit's. A deleted file's is zeros. */
type Versions = Map<string, string>;

/** The scanned files were those of `base`, but for `versions`. */
interface Scanned extends Required<Report> {
  base: string;
  versions: Versions;
}

/** These say what is an entry point, and where an import leads. */
const SETTINGS = /(^|\/)(package|project|cleanup|[^/]*[jt]sconfig[^/]*)\.json$|\.config\.|workspace\.yaml$/;
/** Why a file only may be in use is not always on its route, so nothing is trusted for longer. */
const TRUSTED_MS = 3600_000;

const scanned = new LRUCache<string, Scanned>({ max: 16, ttl: TRUSTED_MS, ttlAutopurge: true });
const running = new Map<string, Promise<unknown>>();

/** Runs `scan`, which reads every file, unless the project's last one shows that an edited file is still in use. */
export async function scanUnlessInUse<Result extends Report | { problem: string }>(
  projectId: string,
  edit: Edit,
  scan: () => Promise<Result>,
): Promise<Result | undefined> {
  const { base, signal } = edit;
  if (await isInUse(edit, scanned.get(projectId))) return undefined;
  const underWay = running.get(projectId);
  if (underWay) {
    signal?.throwIfAborted();
    await Promise.race([underWay, ...(signal ? [once(signal, 'abort')] : [])]);
    if (await isInUse(edit, scanned.get(projectId))) return undefined;
  }

  async function scanAndRemember(): Promise<Result> {
    const [report, versions] = await Promise.all([scan(), versionsOver(base, edit)]);
    if ('routes' in report && report.routes && versions)
      scanned.set(projectId, { base, versions, routes: report.routes });
    return report;
  }
  const result = scanAndRemember();
  const forget = () => running.get(projectId) === ended && running.delete(projectId);
  const ended: Promise<unknown> = result.then(forget, forget);
  running.set(projectId, ended);
  return result;
}

async function isInUse(edit: Edit, last: Scanned | undefined): Promise<boolean> {
  const now = last && (await versionsOver(last.base, edit));
  if (!last || !now) return false;
  const { routes, versions } = last;
  const changed = [...new Set([...now.keys(), ...versions.keys()])].filter(
    (path) => now.get(path) !== versions.get(path),
  );
  if (changed.some((path) => SETTINGS.test(path))) return false;
  // The scanned task may itself have left the scan in doubt, as by removing an entry point.
  const doubtsHold = !changed.some((path) => versions.has(path) && !edit.paths.includes(path));
  const byImport = new Map<string, string[]>();
  for (const path of changed) byImport.set(importOf(path), [...(byImport.get(importOf(path)) ?? []), path]);

  return edit.paths.some((edited) => {
    let step = routes.find(([path]) => path === edited);
    // The list was written in a sandbox, and may go round in a circle.
    for (let left = routes.length; step && left > 0; left--) {
      const [path, from] = step;
      if (byImport.get(importOf(path))?.some((it) => it !== edited)) return false;
      if (typeof from === 'string') return from === 'entry' || doubtsHold;
      step = routes[from];
    }
    return false;
  });
}

/** Files that the same import may mean can take each other's place. */
function importOf(path: string): string {
  return path.replace(/(\/index)?\.\w+$/, '');
}

/** Undefined if the worktree lacks the commit. */
async function versionsOver(commit: string, { worktree, tree }: Edit): Promise<Versions | undefined> {
  const { exitCode, stdout } = await worktree.git(['diff-tree', '-r', '-z', commit, tree], { accept: [128] });
  const entries = [...stdout.matchAll(/(\w+) \w\0([^\0]+)\0/g)];
  return exitCode === 0 ? new Map(entries.map(([, id = '', path = '']) => [path, id])) : undefined;
}
