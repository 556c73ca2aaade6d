import { ancestorsOf, workingTreeOf } from '@steward/folder';
import { InvalidInputError, type Steward } from '@steward/sdk';
import { note } from '../output/text';

export interface SavedWork {
  projectId: string;
  branch: string;
  commit: string;
}

const LFS_TIMEOUT_MS = 3600_000;

/** Fetches saved work and switches to it. Returns the branch, which may have local commits on top. */
export async function checkOut(
  steward: Steward,
  { projectId, branch: wanted, commit }: SavedWork,
): Promise<string> {
  const tree = workingTreeOf(process.cwd());
  if (!tree)
    throw new InvalidInputError(
      "this directory is in no git repository. Run it in a clone of the project's.",
    );

  const { git, gitText } = await import('@steward/git');
  const { url, headers } = await steward.forProject(projectId).getGitAccess();
  const config = {
    // The token goes to this URL alone: to no other remote, no redirect and, in the clear, no proxy.
    [`http.${url}.extraHeader`]: ['', ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)],
    [`http.${url}.followRedirects`]: 'false',
    ...(url.startsWith('http:') && { [`http.${url}.proxy`]: '' }),
    'credential.helper': '',
    // A rule such as `https://` for `http://` is not meant for this address, and the longest match wins.
    [`url.${url}.insteadOf`]: url,
    'protocol.http.allow': 'always',
    'protocol.https.allow': 'always',
    // Older protocols cannot ask for a commit by its id.
    'protocol.version': '2',
  };
  const flags = ['--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--end-of-options'];
  await git(tree, ['fetch', ...flags, url, commit], { config });
  const { hasGitLfs, usesLfs } = await import('@steward/lfs');
  if (await usesLfs((args, options) => git(tree, args, options), commit)) {
    // Until the work lands, only the mirror has its objects.
    const lfs = { config: { ...config, 'lfs.url': `${url}/info/lfs` }, timeoutMs: LFS_TIMEOUT_MS };
    if (hasGitLfs()) await git(tree, ['lfs', 'fetch', url, commit], lfs);
    else note('git-lfs is not installed, so large files stay pointers.');
  }

  const holds = async (...args: string[]) => (await git(tree, args, { accept: [1] })).exitCode === 0;
  const exists = (name: string) => holds('show-ref', '--verify', '--quiet', `refs/heads/${name}`);
  const isAncestor = (older: string, newer: string) => holds('merge-base', '--is-ancestor', older, newer);
  const hasDiverged = async (name: string) =>
    (await exists(name)) &&
    !(await isAncestor(`refs/heads/${name}`, commit)) &&
    !(await isAncestor(commit, `refs/heads/${name}`));

  // Git cannot hold `agent/w/t-1` beside a branch called `agent` or `agent/w`.
  const folders = ancestorsOf(wanted).filter(Boolean);
  const name = (await Promise.all(folders.map(exists))).includes(true) ? wanted.replaceAll('/', '-') : wanted;
  let branch = name;
  while (await hasDiverged(branch)) branch += `-${commit.slice(0, 7)}`;
  if (branch !== name) note(`Your ${name} has diverged from the saved work, and is left as it is.`);

  const isNew = !(await exists(branch));
  const where = isNew ? [`--create=${branch}`, commit] : ['--end-of-options', branch];
  await git(tree, ['switch', '--no-overwrite-ignore', ...where]).catch(async (error: unknown) => {
    // A post-checkout hook sets the exit status, after git has switched.
    if ((await gitText(tree, ['branch', '--show-current'])) !== branch) throw error;
    note(`warning: ${(error as Error).message}`);
  });
  if (!isNew) {
    const flags = ['--ff-only', '--no-overwrite-ignore', '--no-autostash', '--no-verify-signatures'];
    await git(tree, ['merge', ...flags, commit], { config: { [`branch.${branch}.mergeOptions`]: '' } });
  }
  return branch;
}
