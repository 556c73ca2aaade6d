import { isWithin, type CacheOptions } from '@steward/folder';
import { changeFilter, type Change } from './changes';
import { coverageOf, type Coverage } from './coverage';
import { analyse } from './findings/analysis';
import { withClaims } from './findings/confirm';
import type { Routes } from './graph/reach';
import { diskLookup } from './graph/resolve';
import { savedLinks } from './graph/saved-links';
import { languagesOf } from './languages';
import { readLedger, updateLedger } from './ledger/file';
import { record } from './ledger/record';
import type { Problem, State } from './ledger/table';
import { findLocation, type Listing, type Location } from './project/listing';
import { openProject } from './project/project';
import { toFinding, type CleanupFinding, type Suspect } from './report';
import type * as Tools from './tools';

export interface ScanOptions {
  /** Keeps to what this change touched or orphaned. */
  change?: Change;
  /** Adds the proposals to the ledger. Only those that are new to it are then reported. */
  record?: boolean;
  /** Reports a finding whatever the ledger says of it. */
  all?: boolean;
  /** Whether to run the project's own tools. */
  tools?: boolean;
  /** Also reports how each file is reached. */
  routes?: boolean;
  cache?: CacheOptions;
  /** The files, if the caller has just listed them. */
  listing?: Listing;
  signal?: AbortSignal;
}

export interface CleanupReport {
  files: number;
  /** Of the whole folder, whatever the change or the ledger leaves out of `findings`. */
  coverage: Coverage;
  /** `state` is that of its row before the scan, if it had one. */
  findings: (CleanupFinding & { state?: State })[];
  /** How many were left out because the ledger has them. */
  known: number;
  tools: Omit<Tools.ToolRun, 'claims' | 'examined'>[];
  /** Rows of the ledger that cannot be read. */
  problems: Problem[];
  /** Of the files that are or may be in use. */
  routes?: Routes;
}

/** Their parsers take as long to load as a small scan takes. */
export const runTools: typeof Tools.runTools = async (...args) => (await import('./tools')).runTools(...args);

export async function examine(location: Location, { tools, cache, listing, signal }: ScanOptions) {
  const { project, saveCache } = await openProject(location, cache, listing);
  const lookup = await diskLookup(location.root);
  const links = cache && savedLinks(project, cache);
  const analysis = analyse(project, lookup, links?.recall);
  saveCache();
  links?.save();
  const runs = tools ? await runTools({ ...project, files: [...project.files] }, { signal }) : [];
  return { analysis, lookup, runs, suspects: withClaims(analysis, runs).sort(byPath) };
}

function byPath(a: Pick<Suspect, 'path' | 'symbol'>, b: Pick<Suspect, 'path' | 'symbol'>): number {
  const [left, right] = [`${a.path}\0${a.symbol ?? ''}`, `${b.path}\0${b.symbol ?? ''}`];
  return left < right ? -1 : left > right ? 1 : 0;
}

export async function scanDeadCode(directory: string, options: ScanOptions = {}): Promise<CleanupReport> {
  const location = await findLocation(directory);
  const { analysis, lookup, runs, suspects } = await examine(location, options);
  const isOfChange = options.change ? await changeFilter(analysis, lookup, options.change) : () => true;
  const found = suspects.filter((it) => isWithin(location.inside, it.path) && isOfChange(it)).map(toFinding);

  const ledger = readLedger(location.root);
  const states = found.map((finding) => ({ ...finding, state: ledger.rowFor(finding)?.state }));
  const findings = states.filter(
    ({ state }) => options.all === true || !state || (state === 'proposed' && !options.record),
  );
  if (options.record) {
    const now = { project: analysis.graph.project, findings: suspects.map(toFinding), runs };
    await updateLedger(location.root, (table) => record(table, found, now));
  }
  const files = [...analysis.graph.project.files].filter((path) => isWithin(location.inside, path));
  return {
    files: analysis.graph.project.files.size,
    coverage: coverageOf(files, suspects, languagesOf(files, options.tools ? runs : undefined)),
    findings,
    known: found.length - findings.length,
    tools: runs.map(({ claims: _, examined, ...run }) => run),
    problems: ledger.problems,
    ...(options.routes && { routes: analysis.liveness.reach.routes() }),
  };
}
