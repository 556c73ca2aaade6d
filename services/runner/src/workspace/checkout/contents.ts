import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { git, GitError } from '@steward/git';
import { runCommand, shellQuote, type CommandOptions } from '@steward/process';
import { clearPlace, isMachineFault, isNetworkFault, splitNul } from '../../host';
import { ATTRIBUTES, converts, isAttributesFile, readRules } from './attributes';
import { markUnchanged, readIndex, regularFiles, versionsOf } from './index-file';
import { writeLargeFiles } from './large-files';
import type { Checkout } from './repository';

const WITHOUT_CREDENTIALS =
  "These submodules are not the target's, so they are fetched in the sandbox, without credentials or local repositories. If the change needs those, a person must push it to the target.";

/** The user's configuration says how to reach a submodule, but not what its files are or what runs in it. */
const FOR_SUBMODULES = {
  'protocol.file.allow': 'always',
  'safe.bareRepository': 'all',
  'clone.defaultRemoteName': 'origin',
  'clone.rejectShallow': 'false',
  'core.hooksPath': devNull,
  'core.fsmonitor': 'false',
  'core.autocrlf': 'false',
  'core.eol': 'native',
  'core.attributesFile': devNull,
};

const CLOCK_LAG_MS = 50;
const SUBMODULES_TIMEOUT_MS = 10 * 60_000;

export interface SubmoduleFailure {
  output: string;
  refusedHosts?: string[];
}

export interface TreeEntry {
  /** `blob`, `tree`, or `commit` for a submodule. */
  type: string;
  id: string;
}

export async function listTree(checkout: Checkout, tree: string): Promise<Map<string, TreeEntry>> {
  const { stdout } = await checkout.git(['ls-tree', '-rtz', tree]);
  return new Map(
    splitNul(stdout).map((line) => {
      const tab = line.indexOf('\t');
      const [, type = '', id = ''] = line.slice(0, tab).split(' ');
      return [line.slice(tab + 1), { type, id }];
    }),
  );
}

/**
 * Makes every tracked file what the tree and its attributes say, writing only those that differ. None of them
 * then counts as modified, even if adding it again would normalise it.
 */
export async function checkOut(checkout: Checkout, tree: string): Promise<void> {
  // A file system's clock may lag behind this one.
  const began = Math.floor((Date.now() - CLOCK_LAG_MS) / 1000);
  await checkout.git(['read-tree', '--reset', '-u', tree], { config: { 'checkout.workers': '0' } });
  const index = await readIndex(checkout);
  const hasRules = index.bytes.includes(ATTRIBUTES);
  const earlier = checkout.writtenBy;
  // Not by their text on the disk: git also obeys a link's target, and rules that convert their own file.
  checkout.writtenBy = hasRules ? versionsOf(index, isAttributesFile) : '';
  if (earlier !== undefined && earlier !== checkout.writtenBy) {
    // Git leaves a file alone if only its attributes have changed.
    await rm(index.file);
    return checkOut(checkout, tree);
  }
  const files = hasRules ? regularFiles(index) : [];
  checkout.rules = await readRules(
    checkout,
    files.map(({ path }) => path),
  );
  if (!converts(checkout.rules)) return;
  const written = [
    ...files.filter(({ mtime }) => mtime >= began),
    ...(await writeLargeFiles(checkout, files)),
  ];
  await markUnchanged(checkout, index, written);
}

/** The files that can be copied in without replacing anything that the checkout tracks. */
export async function withoutTracked(
  checkout: Checkout,
  files: Record<string, Uint8Array>,
): Promise<Record<string, Uint8Array>> {
  const tops = Object.keys(files).map((name) => name.replace(/\/.*/s, ''));
  if (tops.length === 0) return files;
  const { stdout } = await checkout.git(['--literal-pathspecs', 'ls-files', '-z', '--stage', '--', ...tops]);
  const entries = splitNul(stdout);
  const isTracked = (name: string) =>
    entries.some((entry) => {
      const path = entry.slice(entry.indexOf('\t') + 1);
      return (
        `${path}/`.startsWith(`${name}/`) || (name.startsWith(`${path}/`) && !entry.startsWith('160000'))
      );
    });
  return Object.fromEntries(Object.entries(files).filter(([name]) => !isTracked(name)));
}

export async function writeCopiedFiles({ path }: Checkout, files: Record<string, Uint8Array>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await clearPlace(path, name);
    await writeFile(join(path, name), content, { mode: 0o600 });
  }
}

export function hasSubmodules({ path }: Checkout): boolean {
  return existsSync(join(path, '.gitmodules'));
}

/**
 * Clones the submodules with the user's credentials, before any command has touched the checkout's
 * `.git`. Returns what git said if it could not, and throws if the network failed.
 * Relative URLs start from `origin`. Under a sandbox, only the submodules of the commit `target` are
 * trusted with those credentials, since a change could name any repository that the user can read.
 */
export async function initSubmodules(
  checkout: Checkout,
  origin: string,
  signal: AbortSignal,
  {
    shell,
    target,
    untrusted,
  }: { shell?: Omit<CommandOptions, 'command'>; target?: string; untrusted?: boolean } = {},
): Promise<SubmoduleFailure | undefined> {
  const steps = [
    // The setting is kept from the second command, where it would become each submodule's own origin.
    { args: ['submodule', '--quiet', 'init', '--', '.'], config: { 'remote.origin.url': origin } },
    {
      args: ['submodule', '--quiet', 'update', '--init', '--recursive', '--checkout'],
      config: FOR_SUBMODULES,
    },
  ];
  const env = { GIT_LFS_SKIP_SMUDGE: '1' };
  try {
    if (!shell?.sandbox || (target !== undefined && (await hasSubmodulesOf(checkout, target, untrusted)))) {
      for (const { args, config } of steps) await git(checkout.path, args, { config, env, signal });
      return undefined;
    }
    const lines = steps.map(({ args, config }) => {
      const settings = Object.entries(config).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
      return ['git', ...settings, ...args].map(shellQuote).join(' ');
    });
    const how = {
      env: { ...env, LC_ALL: 'C' },
      signal,
      timeoutMs: SUBMODULES_TIMEOUT_MS,
      onOutput: undefined,
    };
    const result = await runCommand({ ...shell, ...how, command: lines.join(' && ') });
    signal.throwIfAborted();
    const exitCode = result.outcome === 'exited' ? result.exitCode : undefined;
    if (exitCode === 0) return undefined;
    const error = new GitError('submodule', result.output, exitCode);
    if (!result.refusedHosts?.length && (isNetworkFault(error) || isMachineFault(error))) throw error;
    return { ...result, output: `${result.output}\n${WITHOUT_CREDENTIALS}` };
  } catch (error) {
    if (!(error instanceof GitError) || isNetworkFault(error) || isMachineFault(error)) throw error;
    return { output: error.detail };
  }
}

/**
 * They may be at other commits, unless `exactly`. A forge serves a stranger's commit under a submodule's address too,
 * and that commit may name submodules of its own.
 */
async function hasSubmodulesOf(checkout: Checkout, commit: string, exactly = false): Promise<boolean> {
  const changes = await checkout.ask(['diff-index', '--cached', '--ignore-submodules=none', commit]);
  const isMoved = /^:160000 160000 /m.test(changes);
  return !(exactly && isMoved) && !/^:(?!160000)\d+ 160000 |\t\.gitmodules$/m.test(changes);
}
