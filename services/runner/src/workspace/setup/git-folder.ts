import { lstat, readdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { configSection, LFS_FILTER, LFS_WITHOUT_HOOKS } from '../checkout/attributes';
import { gitDirOf, type Checkout } from '../checkout/repository';
import { clearPlace, ifMissing, readPlainFile, splitNul } from '../../host';

/** What a setup added to the git folder that commands see. */
export interface GitAdditions {
  config: [key: string, value: string][];
  /** Hooks and the like, by their paths in that folder. Content is in base64. */
  files: Record<string, { content: string; mode: number } | { link: string }>;
}

const FOLDERS = ['hooks', 'info'];

/** Runs a setup, and tells what it added. `isAll` is false if it also removed a setting. */
export async function watchGitFolder<T>(checkout: Checkout, work: () => Promise<T>) {
  const before = await readConfig(checkout);
  const result = await withGitFolderInPlace(checkout, work);
  const after = await readConfig(checkout);
  const [old, now] =
    after === before ? [[], []] : [await parse(checkout, before), await parse(checkout, after)];
  const additions: GitAdditions = {
    config: now.filter(([key, value]) => !old.some((entry) => entry[0] === key && entry[1] === value)),
    files: await readFiles(gitDirOf(checkout)),
  };
  return { result, additions, isAll: old.every(([key]) => now.some((entry) => entry[0] === key)) };
}

/** A session's `.git` is a file that names its git folder, and many setups write to `.git/hooks`. */
async function withGitFolderInPlace<T>(checkout: Checkout, work: () => Promise<T>): Promise<T> {
  const [gitDir, dotGit] = [gitDirOf(checkout), join(checkout.path, '.git')];
  if (gitDir === dotGit) return work();
  await rm(dotGit);
  await symlink(gitDir, dotGit);
  try {
    return await work();
  } finally {
    await clearPlace(checkout.path, '.git');
    await writeFile(dotGit, `gitdir: ${gitDir}\n`);
  }
}

/** Makes the additions hold in a checkout. If they were made in this one, `hasConfig` keeps them from being doubled. */
export async function applyAdditions(
  checkout: Checkout,
  additions: GitAdditions,
  { hasConfig = false } = {},
) {
  const gitDir = gitDirOf(checkout);
  // A relative path was written for a git folder inside the checkout.
  const located = (folder: string, path: string) => {
    const meant = resolve(checkout.path, '.git', folder, path);
    return isAbsolute(path) || /^~/.test(path) || meant.startsWith(join(checkout.path, '.git/'))
      ? path
      : meant;
  };
  for (const [path, file] of Object.entries(additions.files)) {
    await replace(checkout, path, (to) =>
      'link' in file
        ? symlink(located(dirname(path), file.link), to)
        : writeFile(to, Buffer.from(file.content, 'base64'), { mode: file.mode }),
    );
  }

  const sections = additions.config.flatMap(([key, written]) => {
    const isInclude = /^include(if\..*)?\.path$/.test(key);
    if (hasConfig && !(isInclude && !gitDir.startsWith(`${checkout.path}/`))) return [];
    const dot = key.lastIndexOf('.');
    return configSection(key.slice(0, dot), {
      [key.slice(dot + 1)]: isInclude ? located('.', written) : written,
    });
  });
  if (additions.config.length === 0) return;
  let config = `${await readConfig(checkout)}\n${sections.join('')}`;
  if (additions.config.some(([key]) => key === 'core.hookspath'))
    config = config.replaceAll(LFS_FILTER.process, LFS_WITHOUT_HOOKS);
  await replace(checkout, 'config', (to) => writeFile(to, config));
}

/** Whether they hold this path, and so work only there. */
export function namesPath({ config, files }: GitAdditions, path: string): boolean {
  const texts = Object.values(files).map((it) =>
    'link' in it ? it.link : Buffer.from(it.content, 'base64'),
  );
  return [...config.flat(), ...texts].some((text) => text.includes(path));
}

/** The filters that they give a command to. */
export function filtersIn({ config }: GitAdditions): string[] {
  const names = config.flatMap(([key]) => /^filter\.(.+)\.(?:clean|process)$/s.exec(key)?.[1] ?? []);
  return names.filter((name) => name !== 'lfs');
}

export async function writtenBySetup(
  checkout: Checkout,
  path: 'info/exclude' | 'info/attributes',
): Promise<string> {
  const file = (await readFiles(gitDirOf(checkout)))[path];
  return file && 'content' in file ? Buffer.from(file.content, 'base64').toString() : '';
}

/** Follows no link that a command has left, not even in the place of the git folder. */
async function replace(
  checkout: Checkout,
  path: string,
  write: (to: string) => Promise<void>,
): Promise<void> {
  const [folder, to] = [dirname(checkout.path), join(gitDirOf(checkout), path)];
  await clearPlace(folder, to.slice(folder.length + 1));
  await write(to);
}

async function isFolder(path: string): Promise<boolean> {
  return (await lstat(path).catch(ifMissing(undefined)))?.isDirectory() ?? false;
}

async function readConfig(checkout: Checkout): Promise<string> {
  const gitDir = gitDirOf(checkout);
  if (!(await isFolder(gitDir))) return '';
  return (await readPlainFile(join(gitDir, 'config')).catch(ifMissing(undefined)))?.content.toString() ?? '';
}

async function parse(checkout: Checkout, input: string): Promise<GitAdditions['config']> {
  const { stdout } = await checkout.git(['config', '--file=-', '--no-includes', '-z', '--list'], {
    input,
    accept: [128],
  });
  return splitNul(stdout).map((entry) => {
    const end = entry.indexOf('\n');
    return end < 0 ? [entry, 'true'] : [entry.slice(0, end), entry.slice(end + 1)];
  });
}

/** These folders are empty until a setup runs. */
async function readFiles(gitDir: string): Promise<GitAdditions['files']> {
  const files: GitAdditions['files'] = {};
  async function visit(path: string): Promise<void> {
    const full = join(gitDir, path);
    const stats = await lstat(full).catch(ifMissing(undefined));
    if (stats?.isSymbolicLink()) files[path] = { link: await readlink(full) };
    else if (stats?.isDirectory()) for (const name of await readdir(full)) await visit(join(path, name));
    else if (stats?.isFile()) {
      const content = (await readPlainFile(full))?.content.toString('base64') ?? '';
      files[path] = { content, mode: stats.mode & 0o777 };
    }
  }
  if (await isFolder(gitDir)) for (const folder of FOLDERS) await visit(folder);
  return files;
}
