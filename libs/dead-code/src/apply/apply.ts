import { join } from 'node:path';
import { runCommand, usefulPart } from '@steward/process';
import { readLedger, updateLedger } from '../ledger/file';
import type { Row, Table } from '../ledger/table';
import { findLocation, LEDGER } from '../project/listing';
import { CleanupError, describe, listed } from '../report';
import { examine, type ScanOptions } from '../scan';
import { findChecks, findRelocks, type Check } from './checks';
import { choose, openRows, withNeeds, type Chosen } from './choose';
import { beginJournal, endJournal, processesOf, restore } from './journal';
import { planRemoval } from './plan';
import { carryOut, commit, requireCleanTree, stashOthers } from './tree';

export interface ApplyOptions extends Pick<ScanOptions, 'cache' | 'signal'> {
  /** Commands to run in place of the project's own checks. */
  verify?: string[];
  onProgress?: (text: string) => void;
}

export interface Applied {
  /** Unless it is `applied`, every file is as it was. */
  outcome: 'applied' | 'check_failed' | 'already_failing' | 'interrupted';
  commit?: string;
  /** The chosen rows, as they are now. */
  rows: Row[];
  checks: string[];
  failure?: { command: string; output: string };
  /** Other files that changed meanwhile, which are in a git stash. */
  stashed: string[];
}

const OUTPUT_BYTES = 4000;
const REASON_BYTES = 600;
const OFFLINE = {
  CI: 'true',
  COREPACK_ENABLE_NETWORK: '0',
  npm_config_update_notifier: 'false',
  GOPROXY: 'off',
};

/** Removes the rows' code in one commit, if the checks pass without it. */
export async function applyRows(
  directory: string,
  ids: string[],
  options: ApplyOptions = {},
): Promise<Applied> {
  const { verify, signal, onProgress } = options;
  const location = await findLocation(directory);
  const { root } = location;
  if (!location.isRepository)
    throw new CleanupError(`${root} is no git repository, so a removal could not be undone.`);
  const table = readLedger(root);
  const rows = openRows(table, ids);
  const head = await requireCleanTree(root);
  const tools = rows.some(({ evidence }) => evidence.includes(' reports: '));
  const { analysis, suspects } = await examine(location, { ...options, tools });
  const chosen = choose(table, rows, suspects, analysis);
  const planFor = (some: Chosen[]) =>
    planRemoval(
      analysis,
      some.map(({ suspect }) => suspect),
    );
  const plan = await planFor(chosen);
  const paths = [
    ...plan.keys(),
    ...findRelocks(analysis.graph, [...plan.keys()]).map(({ lockfile }) => lockfile),
  ];
  const checks =
    verify?.map((command) => ({ command, folder: '' })) ?? findChecks(analysis.graph, [...plan.keys()]);
  const stashed = new Set<string>();

  async function failureOf({ command, folder }: Check): Promise<string | undefined> {
    onProgress?.(`Running ${command}${folder && ` in ${folder}`}`);
    const env = { ...OFFLINE, ...(process.env as Record<string, string>) };
    const result = await runCommand({
      command,
      cwd: join(root, folder),
      env,
      secrets: [],
      signal,
      recordsDir: processesOf(root),
    });
    signal?.throwIfAborted();
    if (result.outcome === 'exited' && result.exitCode === 0) return undefined;
    return (
      result.output.trim() ||
      `It exited with status ${result.outcome === 'exited' ? result.exitCode : 'unknown'}.`
    );
  }

  async function remove(some: Chosen[]): Promise<void> {
    const changes = some === chosen ? plan : await planFor(some);
    carryOut(root, changes);
    for (const relock of findRelocks(analysis.graph, [...changes.keys()])) {
      const output = await failureOf(relock);
      if (output)
        throw new CleanupError(
          `${relock.lockfile} could not be updated offline, so nothing was removed:\n${usefulPart(output, REASON_BYTES)}`,
        );
    }
  }

  async function putBack(): Promise<void> {
    await restore(root, paths);
    for (const path of await stashOthers(root)) stashed.add(path);
  }

  /** The rows that fail the check by themselves, or else all, which fail it together. */
  async function blame(check: Check, output: string): Promise<Map<Chosen, string>> {
    const guilty = new Map<Chosen, string>();
    for (const one of [...chosen].sort((a, b) => withNeeds(a).length - withNeeds(b).length)) {
      const group = withNeeds(one);
      if (chosen.length === 1 || group.some((it) => guilty.has(it))) continue;
      onProgress?.(`Trying without ${describe(one.row)} alone`);
      await remove(group);
      const own = await failureOf(check);
      await putBack();
      if (own) guilty.set(one, own);
    }
    return guilty.size > 0 ? guilty : new Map(chosen.map((one) => [one, output]));
  }

  async function settle(check: Check, output: string): Promise<Pick<Applied, 'outcome' | 'failure'>> {
    await putBack();
    onProgress?.('It failed. Everything is back, to see whether it failed before too');
    let before: string | undefined;
    // An earlier check, such as the build, may make what this one needs.
    for (const each of checks.slice(0, checks.indexOf(check) + 1)) before ??= await failureOf(each);
    await putBack();
    const failure = { command: check.command, output: usefulPart(before ?? output, OUTPUT_BYTES) };
    if (before) return { outcome: 'already_failing', failure };
    const guilty = await blame(check, output);
    await updateLedger(root, (now) => {
      for (const [{ row }, said] of guilty)
        change(now, row, {
          state: 'wont-fix',
          reason: `${check.command} failed without it: ${usefulPart(said, REASON_BYTES)}`,
        });
    });
    return { outcome: 'check_failed', failure };
  }

  async function run(): Promise<Pick<Applied, 'outcome' | 'failure' | 'commit'>> {
    await remove(chosen);
    for (const check of checks) {
      const output = await failureOf(check);
      if (output) return settle(check, output);
    }
    signal?.throwIfAborted();
    await updateLedger(root, markDone);
    try {
      return { outcome: 'applied', commit: await commit(root, paths, messageOf(rows, checks)) };
    } catch (error) {
      await updateLedger(root, (now) => rows.map((row) => change(now, row, { state: row.state })));
      throw error;
    }
  }

  const markDone = (now: Table) => rows.map((row) => change(now, row, { state: 'done' }));
  markDone(table);
  const written = Object.fromEntries(
    [...plan, [LEDGER, table.toString()] as const].map(([path, text]) => [path, text ?? null]),
  );
  beginJournal(root, { head, paths, written });
  const result = await run().catch(async (error: unknown) => {
    await putBack();
    if (signal?.aborted) return { outcome: 'interrupted' } as const;
    endJournal(root);
    throw error;
  });
  endJournal(root);
  const after = readLedger(root);
  return {
    ...result,
    rows: rows.map((row) => after.rowFor(row) ?? row),
    checks: checks.map(({ command }) => command),
    stashed: [...stashed],
  };
}

function change(table: Table, row: Row, fields: Partial<Row>): void {
  const current = table.rowFor(row);
  if (current) table.change(current, fields);
}

function messageOf(rows: Row[], checks: Check[]): string {
  const names = rows.map((row) => describe(row).replace(/\s+/g, ' '));
  const subject = `Remove dead code: ${listed(names, 1)}`;
  const list = rows.slice(0, 500).map(({ id }, index) => `- ${id}: ${names[index] ?? ''}`);
  const passed =
    checks.length > 0
      ? `Passed: ${checks.map(({ command }) => command).join(', ')}.`
      : 'No checks were found to run.';
  return [subject, list.join('\n'), passed].join('\n\n');
}
