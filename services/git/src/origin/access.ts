import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { PLAIN_OUTPUT, remoteGit, type GitOptions, type GitResult } from '@steward/git';
import { mirrorConfig, type Mirror } from '../mirror/mirror';
import type { CloneSettings } from './clone-settings';

/** An origin and how to log in to it. With neither token nor key, the user's own git set-up is used. */
export interface Access {
  url: string;
  user?: string;
  token?: string;
  sshKey?: string;
  clone?: CloneSettings;
}

const TIMEOUT_MS = 300_000;
const TOKEN_HELPER = `!f() { test "$1" != get || printf 'password=%s\\n' "$STEWARD_FORGE_TOKEN"; }; f`;
const SSH_WITH_KEY =
  'ssh -i "$STEWARD_FORGE_KEY_FILE" -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=accept-new';

/** The user's configuration may say how to connect, but not what is sent, kept or printed. */
const FIXED = {
  ...mirrorConfig,
  ...PLAIN_OUTPUT,
  'core.logAllRefUpdates': 'false',
  'fetch.writeCommitGraph': 'false',
  'push.gpgSign': 'false',
  'push.negotiate': 'false',
  'push.pushOption': '',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': '120',
};

/** Runs a command in the mirror that talks to the origin. */
export async function reach(
  mirror: Pick<Mirror, 'directory' | 'scratch'>,
  { url, user, token, sshKey, clone }: Access,
  args: string[],
  options: Pick<GitOptions, 'accept' | 'signal' | 'timeoutMs' | 'input' | 'config'> = {},
): Promise<GitResult> {
  const env: Record<string, string> = {
    GIT_DIR: resolve(mirror.directory),
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
  };
  // The project's own login comes before the clone's.
  const fromClone = Object.entries(clone?.config ?? {}).filter(
    ([key]) => !token || !key.startsWith('credential.'),
  );
  const config: GitOptions['config'] = { ...Object.fromEntries(fromClone), ...FIXED, ...options.config };
  const run = () =>
    remoteGit(clone && existsSync(clone.folder) ? clone.folder : mirror.directory, args, {
      timeoutMs: TIMEOUT_MS,
      ...options,
      env,
      config,
      secrets: [token ?? ''],
    });

  if (/^https?:/.test(url)) {
    // Tied to the host, so that a redirect elsewhere is not given the token.
    const scope = `credential.${new URL(url).origin}`;
    if (user ?? token) config[`${scope}.username`] = user ?? 'x-access-token';
    if (token) {
      // The user's helpers are dropped, or they would be asked to store it.
      config['credential.helper'] = '';
      config[`${scope}.helper`] = TOKEN_HELPER;
      env.STEWARD_FORGE_TOKEN = token;
    }
    return run();
  }
  if (!sshKey || url.startsWith('/')) return run();

  // ssh reads a key only from a file.
  const keyFile = resolve(mirror.scratch, randomUUID());
  await mkdir(mirror.scratch, { recursive: true, mode: 0o700 });
  await writeFile(keyFile, `${sshKey.replaceAll('\r', '').trim()}\n`, { mode: 0o600 });
  Object.assign(env, {
    GIT_SSH_COMMAND: SSH_WITH_KEY,
    GIT_SSH_VARIANT: 'ssh',
    STEWARD_FORGE_KEY_FILE: keyFile,
  });
  return run().finally(() => rm(keyFile, { force: true }));
}

const denial =
  /Authentication failed|could not read (Username|Password)|returned error: 40[13]|Permission (denied|to .* denied)|read[- ]only|not allowed to push|access denied/i;

/** Whether git's words say that the origin turned the caller away before taking anything. */
export function isDenial(detail: string): boolean {
  return denial.test(detail);
}

export function explainFailure(url: string, detail: string): string {
  const secret = /^https?:/.test(url) ? 'FORGE_TOKEN' : 'FORGE_SSH_KEY';
  const advice =
    isDenial(detail) && !url.startsWith('/')
      ? `\nLog git in where the git service runs, or give the project the secret ${secret}.`
      : '';
  return `the origin ${url} cannot be reached: ${detail}${advice}`;
}

export const USE_PULL_REQUESTS = 'Land through pull requests: steward project set --land pull-request';

export const STEWARD_BRANCH =
  'The origin has a branch called "steward", so git cannot hold the branches under steward/ that pull requests come from. Rename it.';

/** GitHub's code GH013 stands for any rule, and its heading "push protection" for several. The first that matches is told. */
const causes: [RegExp, string][] = [
  [/'refs\/heads\/steward' exists|^steward\/.*(directory file|refname) conflict/m, STEWARD_BRANCH],
  [
    /cannot contain secrets|unblock-secret|\bGH009\b/i,
    "The forge's secret scanning has found a secret in the change. Take it out of every commit and revoke it, or allow it at the address above.",
  ],
  [
    /to create or update workflow/i,
    'The change edits a workflow. Give the App or the token the Workflows permission, or a classic token the workflow scope.',
  ],
  [
    /\bGH001\b|file (path|size|extension)s?\b.*(restrict|exceed|limit)/i,
    'The forge does not take a file of the change. Take it out of every commit.',
  ],
  [/through a pull request|required status check/i, `The branch is protected. ${USE_PULL_REQUESTS}`],
  [
    /verified signatures|unverified commit/i,
    'The branch takes only signed commits: steward project set --signing-key <key>',
  ],
  [
    /must not contain merge commits/i,
    'The branch takes no merge commits: steward project set --strategy squash',
  ],
  [
    /creations being restricted|branch name must/i,
    "A rule forbids the branch's name. Let Steward create branches under steward/.",
  ],
  [
    /(message|email address) must/i,
    "A rule of the forge refuses a commit's message or address. Reword the commit, or change the rule.",
  ],
  [/protected (branch|ref)|\bGH006\b/i, `The branch is protected. ${USE_PULL_REQUESTS}`],
  [/\bGH013\b/, 'A rule of the forge refuses the change. "steward project check" names the rules.'],
  [denial, 'Give the project a login that may write, such as the secret FORGE_TOKEN.'],
];

/** Adds what to do to the origin's words on a refused push. */
export function explainRejection(words: string): string {
  const [, advice] = causes.find(([pattern]) => pattern.test(words)) ?? [];
  return advice ? `${words}\n${advice}` : words;
}
