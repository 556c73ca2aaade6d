import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chown, copyFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '@steward/process';
import { cleanEnv, run } from '../programs';
import { condaBin } from '../tools';
import { until } from '../until';
import { frontOf, type Pull, type TestForge } from './forge';
import { giteaIssues } from './issues';
import { giteaPulls, toPull } from './gitea-pulls';

const NOBODY = 65534;
const PASSWORD = 'a-password-for-tests';

const settings = (dir: string, port: number, sshPort: number, url: string) => `WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
OFFLINE_MODE = true
LFS_START_SERVER = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_LISTEN_PORT = ${sshPort}
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[repository]
ROOT = ${dir}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`;

export interface Gitea extends TestForge {
  /** Lets the writer in with this public key, and returns the start of a repository's SSH URL. */
  allowSshKey(key: string): Promise<string>;
}

/** A real Gitea on loopback. */
export async function startGitea(): Promise<Gitea> {
  const dir = await mkdtemp(join(tmpdir(), 'steward-gitea-'));
  const [program, config, port] = [join(dir, 'gitea'), join(dir, 'app.ini'), await freePort()];
  const sshPort = await freePort();
  const front = await frontOf(port);
  // Gitea refuses to run as root, and nobody else may look into root's cache.
  await copyFile(join(await condaBin('gitea=1.25'), 'gitea'), program);
  await writeFile(config, settings(dir, port, sshPort, front.url));
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) for (const path of [dir, config]) await chown(path, NOBODY, NOBODY);
  // Every hook of every push starts the program anew, and would spend half its time collecting garbage.
  const options = { cwd: dir, env: { ...cleanEnv(dir), USER: 'gitea', GOGC: '1000' }, ...user };

  async function command(...args: string[]) {
    const { status, stdout, stderr } = await run(program, ['--config', config, ...args], options);
    if (status !== 0) throw new Error(`gitea ${args.join(' ')} failed: ${stdout}${stderr}`);
  }
  await command('migrate');
  const account = ['--password', PASSWORD, '--must-change-password=false'];
  await command('admin', 'user', 'create', '--admin', '--username=acme', '--email=a@example.com', ...account);
  const server = spawn(program, ['--config', config, 'web'], { ...options, stdio: 'ignore' });
  const exited = once(server, 'exit');

  /** Gitea hashes a password at each request, and remembers a token. */
  const logins = new Map<string, string>();
  const passwordOf = (login: string) => logins.get(login) ?? PASSWORD;
  const newToken = async (login: string, name: string, scopes: string[]): Promise<string> =>
    (await api('POST', `/users/${login}/tokens`, { name, scopes }, login)).sha1;

  async function api(method: string, path: string, body?: object, as = 'acme') {
    const response = await fetch(`http://127.0.0.1:${port}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Basic ${btoa(`${as}:${passwordOf(as)}`)}`,
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return JSON.parse(text || '{}');
  }
  async function tokenOf(username: string): Promise<string> {
    const person = { username, email: `${username}@example.com`, password: PASSWORD };
    await api('POST', '/admin/users', { ...person, must_change_password: false });
    return newToken(username, 'test', ['write:repository', 'write:issue', 'read:user']);
  }
  await until('Gitea answers', () => api('GET', '/version'));
  const tokens = { writer: await tokenOf('writer'), reader: await tokenOf('reader') };
  await tokenOf('dev');
  for (const login of ['acme', 'reader', 'dev']) logins.set(login, await newToken(login, 'harness', ['all']));
  let count = 0;

  return {
    url: front.url,
    tokens,
    intercept: front.intercept,

    async allowSshKey(key) {
      await api('POST', '/user/keys', { title: `key-${++count}`, key }, 'writer');
      return `ssh://git@127.0.0.1:${sshPort}`;
    },

    async repository({
      branch = 'main',
      checks = [],
      approvals = 0,
      upToDate = true,
      method,
      open = false,
      dismissesApprovals = false,
      name: stem = 'shop',
    }) {
      const name = `${stem}-${++count}`;
      const repo = `/repos/acme/${name}`;
      await api('POST', '/user/repos', { name, private: true, default_branch: branch });
      await api('PATCH', repo, {
        has_pull_requests: true,
        allow_manual_merge: open,
        allow_fast_forward_only_merge: upToDate && !method,
        ...(method && {
          allow_rebase: method === 'rebase',
          allow_merge_commits: method === 'merge',
          allow_rebase_explicit: false,
          allow_squash_merge: method === 'squash',
        }),
      });
      await api('PUT', `${repo}/collaborators/writer`, { permission: 'write' });
      await api('PUT', `${repo}/collaborators/reader`, { permission: 'read' });
      await writeFile(join(dir, 'repositories/acme/.gitconfig'), '[safe]\ndirectory = *\n');
      const review = ({ number }: Pull, review: object) =>
        api('POST', `${repo}/pulls/${number}/reviews`, review);

      const addressFor = (login: string) =>
        `http://${login}:${passwordOf(login)}@127.0.0.1:${port}/${login}/${name}.git`;
      const folder = join(dir, 'repositories/acme', `${name}.git`);
      // It starts the whole program for each ref of a push, and only refuses those under `refs/pull`.
      await rm(join(folder, 'hooks/update'));

      return {
        ...giteaPulls(api, name, branch, folder, addressFor),
        remote: {
          dir: folder,
          url: `${front.url}/acme/${name}.git`,
          push: addressFor('acme'),
          async onFirstPush() {
            await until('Gitea has taken in the push', () => api('GET', `${repo}/pulls`));
            if (open) return;
            await api('POST', `${repo}/branch_protections`, {
              rule_name: branch,
              enable_push: true,
              enable_push_whitelist: true,
              push_whitelist_usernames: ['acme'],
              enable_status_check: checks.length > 0,
              status_check_contexts: checks,
              required_approvals: approvals,
              dismiss_stale_approvals: dismissesApprovals,
              block_on_outdated_branch: upToDate,
            });
          },
        },
        issues: giteaIssues(api, repo),
        pulls: async () =>
          (await api('GET', `${repo}/pulls?state=all&limit=50`))
            .map(toPull)
            .sort((a, b) => a.number - b.number),
        report: (commit, context, passed) =>
          api('POST', `${repo}/statuses/${commit}`, {
            context,
            state: passed && passed !== 'cancelled' ? 'success' : 'failure',
            // As Gitea Actions report it.
            description: passed === 'cancelled' ? 'Has been cancelled' : passed ? 'All pass' : '3 tests fail',
          }),
        approve: (pull) => review(pull, { event: 'APPROVED' }),
        requestChanges: (pull, body, comments = []) =>
          review(pull, {
            event: 'REQUEST_CHANGES',
            body,
            comments: comments.map((it) => ({ ...it, new_position: 1 })),
          }),
        merge: ({ number }) =>
          until('Gitea merges', () =>
            api('POST', `${repo}/pulls/${number}/merge`, { Do: 'squash', force_merge: true }),
          ),
        close: ({ number }, login) => api('PATCH', `${repo}/pulls/${number}`, { state: 'closed' }, login),
        comment: (number, body, login) => api('POST', `${repo}/issues/${number}/comments`, { body }, login),
        comments: async (number) =>
          (await api('GET', `${repo}/issues/${number}/comments`)).map((it) => ({
            ...it,
            login: it.user.login,
          })),
        statuses: async (commit) =>
          ((await api('GET', `${repo}/commits/${commit}/status`)).statuses ?? []).map((it) => ({
            ...it,
            state: it.status,
          })),
      };
    },

    async stop() {
      front.close();
      server.kill('SIGKILL');
      await exited;
      await rm(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
