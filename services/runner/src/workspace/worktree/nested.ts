import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasSubmodules } from '../checkout/contents';
import { gitOnTheirs, writeRepository, type Checkout } from '../checkout/repository';
import { ifMissing, listFolder, splitNul } from '../../host';

/** Something in a nested repository, of which a commit records only the id of its `HEAD`. */
interface Finding {
  folder: string;
  problem: string;
  /** The file or commit. */
  subject?: string;
}

const BEFORE = 'nested-before.json';

/** Notes what the submodules hold before the agent starts, such as the files that a setup built. */
export async function noteNestedState(worktree: Checkout): Promise<void> {
  if (!hasSubmodules(worktree)) return;
  const found = await inspect(worktree, worktree.git, '');
  await writeFile(join(worktree.privateDir, BEFORE), JSON.stringify(found));
}

/** The agent's work in nested repositories that the capture made with `index` lacks, as phrases. */
export async function findNestedWork(worktree: Checkout, index: string): Promise<string[]> {
  const noted = await readFile(join(worktree.privateDir, BEFORE), 'utf8').catch(ifMissing('[]'));
  const before = new Set((JSON.parse(noted) as Finding[]).map((finding) => JSON.stringify(finding)));
  const git: Checkout['git'] = (args, options) =>
    worktree.git(args, { ...options, env: { GIT_INDEX_FILE: index } });
  const found = (await inspect(worktree, git, '')).filter((finding) => !before.has(JSON.stringify(finding)));
  return [...new Set(found.map(({ folder, problem }) => `${folder} ${problem}`))];
}

async function inspect(worktree: Checkout, git: Checkout['git'], prefix: string): Promise<Finding[]> {
  const listing = await git(['ls-files', '-zt', '--stage', '--others', '--exclude-standard']);
  const entries = ['/\0', ' 160000 '].some((sign) => listing.bytes.includes(sign))
    ? splitNul(listing.stdout)
    : [];
  // An untracked folder is listed, in place of its files, only if it is a repository.
  const names = entries.flatMap((entry) => {
    const match = /^(?:\? (.*)\/|[^?] 160000 [^\t]*\t(.*))$/s.exec(entry);
    return match?.[1] ?? match?.[2] ?? [];
  });
  if (names.length === 0) return [];
  const query = ['config', '-z', '--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const declared = splitNul((await git(query, { accept: [1, 128] })).stdout).map(
    (pair) => pair.split('\n')[1],
  );

  const found: Finding[] = [];
  for (const name of new Set(names)) {
    const folder = prefix + name;
    if ((await listFolder(join(worktree.path, folder))).length === 0) continue;
    if (declared.includes(name)) found.push(...(await inspectSubmodule(worktree, folder)));
    else found.push({ folder, problem: 'is a repository of its own' });
  }
  return found;
}

async function inspectSubmodule(worktree: Checkout, folder: string): Promise<Finding[]> {
  const path = join(worktree.path, folder);
  const theirs = { env: { GIT_DIR: join(path, '.git') }, accept: [128] };
  const located = await gitOnTheirs(worktree, path, ['rev-parse', 'HEAD', '--absolute-git-dir'], theirs);
  const [head = '', gitDir = ''] = located.stdout.split('\n');
  if (located.exitCode !== 0) return [{ folder, problem: 'has uncommitted changes' }];
  const unpushed = (await gitOnTheirs(worktree, path, ['rev-list', '-1', head, '--not', '--remotes'], theirs))
    .stdout;

  // Through a git folder of our own, since the submodule's configuration may name programs to run.
  const ours = join(worktree.privateDir, 'nested');
  writeRepository(ours, { head });
  const env = {
    GIT_DIR: ours,
    GIT_WORK_TREE: path,
    GIT_OBJECT_DIRECTORY: join(gitDir, 'objects'),
    GIT_INDEX_FILE: join(gitDir, 'index'),
    GIT_OPTIONAL_LOCKS: '0',
  };
  const git: Checkout['git'] = (args, options) => gitOnTheirs(worktree, path, args, { ...options, env });
  const status = await git(['status', '-z', '--untracked-files=all', '--ignore-submodules=dirty']);
  return [
    ...(unpushed ? [{ folder, problem: 'is at a commit that was not pushed', subject: head }] : []),
    ...splitNul(status.stdout).map((subject) => ({ folder, problem: 'has uncommitted changes', subject })),
    ...(await inspect(worktree, git, `${folder}/`)),
  ];
}
