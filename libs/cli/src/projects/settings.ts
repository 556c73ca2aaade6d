import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, normalize, relative, resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { workingTreeOf } from '@steward/folder';
import { InvalidInputError, type InitProjectInput } from '@steward/sdk';
import { readBytes, readText } from '../input/files';
import { batchSize, duration, repeated } from '../input/values';
import { sourceAt } from './clone';

function paths(path: string, earlier: string[] = []): string[] {
  if (path && resolve(path) === homedir())
    throw new InvalidInputError(
      'the sandbox has a home of its own. Allow a folder inside yours, or give --no-sandbox.',
    );
  // An empty path, as from a variable that is not set, must not stand for the current folder.
  return [...earlier, path && resolve(path)];
}

export function withSettings(command: Command) {
  return command
    .option('--name <name>', "the project's name (default: detected)")
    .option(
      '--origin <URL>',
      'where work lands: for a repository that has moved, or to choose a remote (default: detected)',
      sourceAt,
    )
    .option('--origin-token-file <file>', 'holds a token for an HTTP origin; - for standard input')
    .option('--origin-ssh-key-file <file>', 'holds a private key for an SSH origin; - for standard input')
    .option('--target <branch>', 'the branch that work lands on (default: detected)')
    .option('--test <command>', 'the gate: what must pass before a change lands (default: detected)')
    .option('--test-timeout <duration>', 'how long the gate may take (default: 5m)', duration)
    .option(
      '--retest <command>',
      'runs only the tests listed in the file $STEWARD_FAILED_TESTS, to find a culprit; "" to detect it (default)',
    )
    .option('--test-report <glob>', 'the JUnit XML that the gate writes; "" to detect it (default)')
    .option(
      '--setup <command>',
      'installs dependencies for gates and sessions; "" for none (default: detected)',
    )
    .option('--env <NAME=value>', 'a variable for gates and sessions (repeatable)', repeated)
    .option('--remove-env <NAME>', 'remove such a variable (repeatable)', repeated)
    .option(
      '--copy <file>',
      'store an ignored file, such as .env, for gates and sessions (repeatable)',
      repeated,
    )
    .option(
      '--remove-copy <path>',
      'remove such a file, by its path in the repository (repeatable)',
      repeated,
    )
    .option('--exclusive-gate', 'run one gate per machine at a time, for suites with a fixed port')
    .option('--no-exclusive-gate', 'run gates side by side (default)')
    .option('--strategy <strategy>', 'squash, merge, or rebase to keep each commit (default: squash)')
    .option(
      '--commit-template <text>',
      'the message of a landed commit, with {subject}, {body}, {title} and {id}; "" for the author\'s (default)',
    )
    .option('--batch <n>', 'the most tasks in one landing, or adaptive (default: adaptive)', batchSize)
    .option('--land <way>', 'push or pull-request (default: push)')
    .option('--forge <forge>', 'github or gitea, for pull requests (default: detected)')
    .option('--forge-gate', "make the forge's required checks the only gate")
    .option('--no-forge-gate', 'run --test too (default)')
    .option('--issue-label <name>', 'take in the forge\'s issues that have this label; "" for none (default)')
    .option('--issues-as <what>', 'tasks, or goals for the director if there is one (default: tasks)')
    .option(
      '--review <where>',
      'forge: each task waits for an approval of its own pull request (default: steward)',
    )
    .option('--merge-label <name>', 'put pull requests with this label in the queue ("" for none)')
    .option('--auto-merge', 'land a change once it passes (default)')
    .option('--no-auto-merge', 'a change that passes waits for `queue approve`')
    .option('--protect <glob>', 'a change to these paths always waits for approval (repeatable)', repeated)
    .option('--remove-protect <glob>', 'stop protecting these paths (repeatable)', repeated)
    .option('--guard-gate', 'a change that weakens the gate or its tests waits for approval (default)')
    .option('--no-guard-gate', 'it lands like any other')
    .option('--push', 'push tested commits to the origin (default)')
    .option('--no-push', 'tested commits wait in the mirror for `queue push`')
    .option('--remove-worktree', "remove a session's worktree once its work is saved (default)")
    .option('--no-remove-worktree', 'keep it')
    .option('--delete-branch', "delete a task's branch after landing (default)")
    .option('--no-delete-branch', 'keep it')
    .option(
      '--keep-branch <glob>',
      'never delete these branches after landing (repeatable; default: main, master, trunk, dev*, staging, production, release/**)',
      repeated,
    )
    .option('--remove-keep-branch <glob>', 'take a glob off that list (repeatable)', repeated)
    .option('--sandbox', "run agents, gates, setups and playbooks' steps in a sandbox (default)")
    .option('--no-sandbox', "run them as the runner's user, with all of its files and network")
    .option(
      '--allow-host <host[:port]>',
      "let the sandbox reach this host, besides the agent's provider and the package registries; *.example.com for a domain, * for all (repeatable)",
      repeated,
    )
    .option('--remove-allow-host <host[:port]>', 'take a host off that list (repeatable)', repeated)
    .option(
      '--allow-read <path>',
      'let the sandbox read this file or folder of the runner (repeatable)',
      paths,
    )
    .option('--remove-allow-read <path>', 'take a path off that list (repeatable)', paths)
    .option('--allow-write <path>', 'let it write there too (repeatable)', paths)
    .option('--remove-allow-write <path>', 'take a path off that list (repeatable)', paths)
    .option(
      '--lease <duration>',
      'how long a claim lasts past its last sign of life (default: 10m)',
      duration,
    )
    .option(
      '--stuck-after <duration>',
      'how long a task may go without progress before recovery reopens it (default: 2h)',
      duration,
    )
    .option(
      '--stuck-merge-after <duration>',
      'how long a change may be testing or merging before recovery starts it again (default: 1h)',
      duration,
    )
    .option('--author-name <name>', 'the author of agents\' commits; "" for the agent\'s name (default)')
    .option('--author-email <email>', "that author's address")
    .option('--committer-name <name>', 'the committer of landed commits (default: your git identity)')
    .option('--committer-email <email>', "the committer's address")
    .option('--signing-key <key>', 'sign landed commits, as git\'s user.signingKey; "" turns it off')
    .option('--signing-format <format>', 'openpgp, ssh or x509');
}

type SettingFlags = ReturnType<ReturnType<typeof withSettings>['opts']>;

/** `repository` is the project's folder on this machine, if it has one. */
export async function settingsFrom(
  {
    testTimeout,
    lease,
    stuckAfter,
    stuckMergeAfter,
    env,
    copy,
    originTokenFile,
    originSshKeyFile,
    ...sameName
  }: SettingFlags,
  repository: string | undefined,
): Promise<Omit<InitProjectInput, 'source'>> {
  return {
    ...sameName,
    originToken: originTokenFile && (await readText(originTokenFile)).trim(),
    originSshKey: originSshKeyFile && (await readText(originSshKeyFile)),
    testTimeoutMs: testTimeout,
    leaseMs: lease,
    stuckAfterMs: stuckAfter,
    stuckMergeAfterMs: stuckMergeAfter,
    env: env && Object.fromEntries(env.map(splitVariable)),
    copy: copy && Object.fromEntries(await Promise.all(copy.map((file) => readCopy(file, repository)))),
  };
}

function splitVariable(assignment: string): [string, string] {
  const at = assignment.indexOf('=');
  // The message leaves out what was typed, which may be a secret.
  if (at < 1) throw new InvalidInputError('--env must be written as NAME=value');
  return [assignment.slice(0, at), assignment.slice(at + 1)];
}

export async function readCopy(typed: string, repository: string | undefined): Promise<[string, Uint8Array]> {
  const inRepository = repository === undefined ? undefined : resolve(repository, typed);
  const here = resolve(typed);
  const isElsewhere = repository !== undefined && workingTreeOf(process.cwd()) !== repository;
  const file = isElsewhere && inRepository && existsSync(inRepository) ? inRepository : here;
  const content = await readBytes(file);

  const folder = realpathSync(dirname(file));
  const top = workingTreeOf(folder);
  if (top) return [relative(top, join(folder, basename(file))), content];
  if (!isAbsolute(typed) && !normalize(typed).startsWith('../')) return [normalize(typed), content];
  throw new InvalidInputError(
    `--copy ${typed} is outside the repository. Put the file where gates should find it, and name it there.`,
  );
}
