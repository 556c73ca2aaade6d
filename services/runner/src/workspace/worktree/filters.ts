import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { filesWritten, shown, type TreeFile } from '@steward/lfs';
import { runCommand } from '@steward/process';
import { canRunFilter, isAttributesFile, withAttribute } from '../checkout/attributes';
import type { Checkout } from '../checkout/repository';
import { ifMissing } from '../../host';
import type { Shell } from '../shell';

/** A path whose edit is left out of every commit, since its filter did not run. */
export interface Unfiltered {
  /** As in `TreeFile`. */
  path: string;
  filter: string;
}

export type FilteredFile = TreeFile & Unfiltered;

interface Notes {
  /** The filters that the setup gave a command to. Only the agent's git ever runs them. */
  configured: string[];
  /** What such a filter made of a file, by the path and the id of its raw content. */
  cleaned: Record<string, string>;
  /** As of the last capture. */
  unfiltered: Unfiltered[];
}

const GIT_CRYPT_MAGIC = '\0GITCRYPT\0';
const FILTER_TIMEOUT_MS = 120_000;
const LISTED = 10;

/** The target's tree as an index, for its attributes. It exists only if they may name a filter. */
export function targetIndex({ privateDir }: Checkout): string {
  return join(privateDir, 'target-index');
}

export async function readNotes({ privateDir }: Checkout): Promise<Notes> {
  const text = await readFile(join(privateDir, 'filters.json'), 'utf8').catch(ifMissing('{}'));
  return { configured: [], cleaned: {}, unfiltered: [], ...(JSON.parse(text) as Partial<Notes>) };
}

export async function addNotes(checkout: Checkout, notes: Partial<Notes>): Promise<void> {
  const file = join(checkout.privateDir, 'filters.json');
  await writeFile(`${file}.partial`, JSON.stringify({ ...(await readNotes(checkout)), ...notes }));
  await rename(`${file}.partial`, file);
}

/** Notes the filters that a setup configured, and the files as they left them. */
export async function noteConfigured(
  checkout: Checkout,
  configured: string[],
  files: TreeFile[],
): Promise<void> {
  const raw = await rawIds(checkout, files);
  const cleaned = files.map(({ path, id }, nth): [string, string] => [`${raw[nth] ?? ''} ${path}`, id]);
  await addNotes(checkout, { configured, cleaned: Object.fromEntries(cleaned) });
}

/** The ids that these files of the checkout would have as blobs, with no conversion. */
export async function rawIds(checkout: Checkout, files: TreeFile[]): Promise<string[]> {
  if (files.length === 0) return [];
  // This command has no -z, but reads quoted paths.
  const octal = (byte: string) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const input = files.map(({ path }) => `"${path.replace(/[^\w./-]/g, octal)}"\n`).join('');
  return (await checkout.ask(['hash-object', '--no-filters', '--stdin-paths'], { input })).split('\n');
}

/**
 * The files whose filter the runner cannot run. The target's attributes count as well as the worktree's,
 * so that taking a rule away does not put a file in the clear.
 */
export async function withUnknownFilter(checkout: Checkout, files: TreeFile[]) {
  const index = targetIndex(checkout);
  const [now, onTarget] = await Promise.all([
    withAttribute(checkout, 'filter', files),
    existsSync(index) ? withAttribute(checkout, 'filter', files, index) : [],
  ]);
  const { configured } = await readNotes(checkout);
  const current = new Map(now.map(({ path, value }) => [path, value]));
  // Git reads attributes from the blob, so they cannot be stored filtered.
  const unknown = [...now, ...onTarget].filter(
    ({ path, value }) => !canRunFilter(value) && !isAttributesFile(path),
  );
  return [...new Map(unknown.map((file) => [`${file.id} ${file.path}`, file])).values()].map(
    ({ path, id, value: filter }) => ({
      path,
      id,
      filter,
      /** The agent's git runs the filter on this path. */
      isConfigured: configured.includes(filter) && current.get(path) === filter,
    }),
  );
}

/** Whether a blob that the agent's git made has been through its filter. Only git-crypt's output shows it. */
export async function isFiltered(checkout: Checkout, file: FilteredFile & { isConfigured: boolean }) {
  if (!/^git-crypt(-|$)/.test(file.filter)) return file.isConfigured;
  const { bytes } = await checkout.git(['cat-file', 'blob', file.id], { accept: [128] });
  return bytes.toString('latin1', 0, GIT_CRYPT_MAGIC.length) === GIT_CRYPT_MAGIC;
}

/** What a configured filter makes of a file, whose `id` is that of its raw content. Undefined if that is not known. */
export async function cleanedByAgent(checkout: Checkout, { path, id }: TreeFile, shell?: Shell) {
  const { cleaned } = await readNotes(checkout);
  const key = `${id} ${path}`;
  if (cleaned[key] !== undefined || !shell) return cleaned[key];
  const result = await runCommand({
    ...shell,
    command: 'git hash-object -w -- "$FILE" 2>/dev/null',
    env: { ...shell.env, FILE: shown(path) },
    timeoutMs: FILTER_TIMEOUT_MS,
  });
  const [made] = /^[0-9a-f]{40}$/m.exec(result.output) ?? [];
  if (made) await addNotes(checkout, { cleaned: { ...cleaned, [key]: made } });
  return made;
}

/** The paths at which these commits have a blob that has not been through its filter. */
export async function unfilteredIn(checkout: Checkout, revisions: string[]): Promise<Unfiltered[]> {
  const found: Unfiltered[] = [];
  for (const file of await withUnknownFilter(checkout, await filesWritten(checkout.git, revisions))) {
    if (!(await isFiltered(checkout, file))) found.push({ path: file.path, filter: file.filter });
  }
  return found;
}

/** Why work with these edits cannot be committed, where they are, and the way out. */
export function describeUnfiltered({ path: folder }: Checkout, files: Unfiltered[]): string {
  const names = [...new Set(files.map(({ path, filter }) => `${shown(path)} (filter=${filter})`))];
  const more = names.length > LISTED ? ` and ${names.length - LISTED} more` : '';
  const advice = files.every(({ filter }) => filter === 'lfs')
    ? "Install git-lfs on the runner's machine"
    : "Have the project's --setup configure the filter, or commit them from a clone that has it";
  return (
    `Steward cannot run the filter of ${names.slice(0, LISTED).join(', ')}${more}, and commits nothing there ` +
    `unfiltered. Those edits stay on the runner, in ${folder}. ${advice}.`
  );
}
