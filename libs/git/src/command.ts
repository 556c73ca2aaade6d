import type { Sandbox } from '@steward/process';

export interface GitOptions {
  /** Written to standard input, which is then closed. */
  input?: string | Buffer;
  /** Added to the clean environment. */
  env?: Record<string, string>;
  /** As `git -c`, but passed in the environment, so that a value may be a secret. A list sets a key repeatedly. */
  config?: Record<string, string | string[]>;
  /** Ignore the user's and the machine's git configuration and attributes. */
  isolated?: boolean;
  /** Defaults to 10 minutes. */
  timeoutMs?: number;
  /** Ends the command, which then throws the signal's reason. */
  signal?: AbortSignal;
  /** The exit codes besides 0 that are answers and not faults. */
  accept?: number[];
  /** Values to hide in standard error and in failures. The user and password of a URL always are. */
  secrets?: string[];
  /** For `git` and `gitText`, on files that are not to be trusted. */
  sandbox?: Sandbox;
  /** For those two as well. The command fails if it prints more than about this much. */
  mostBytes?: number;
}

export interface GitResult {
  exitCode: number;
  stdout: string;
  /** Standard output as it came, for content and file names that may not be UTF-8. */
  bytes: Buffer;
  stderr: string;
}

/** Git did not start, ran out of time, or exited with a code that was not accepted. */
export class GitError extends Error {
  override readonly name = 'GitError';

  constructor(
    command: string,
    /** What git said, without credentials. */
    readonly detail: string,
    /** Undefined unless git exited by itself. */
    readonly exitCode: number | undefined,
  ) {
    super(`git ${command} failed: ${detail}`);
  }
}

export interface Ending {
  exitCode: number | undefined;
  stdout: Buffer[];
  stderr: Buffer[];
}

const DEFAULT_TIMEOUT_MS = 600_000;
const QUOTED_CHARACTERS = 4000;

/** Gives a way of running git its deadline, and turns its ending into a result or an error. */
export async function runCommand(
  args: string[],
  { timeoutMs = DEFAULT_TIMEOUT_MS, signal, accept = [], secrets = [] }: GitOptions,
  run: (stop: AbortSignal) => Promise<Ending>,
): Promise<GitResult> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const stop = () => controller.abort();
  const timer = setTimeout(stop, timeoutMs);
  signal?.addEventListener('abort', stop);
  const { exitCode, ...output } = await run(controller.signal).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
  });

  const bytes = Buffer.concat(output.stdout);
  const stderr = hideCredentials(Buffer.concat(output.stderr).toString(), secrets);
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg)) ?? '';
  if (controller.signal.aborted && exitCode !== 0) {
    signal?.throwIfAborted();
    throw new GitError(command, `it did not finish in ${timeoutMs / 1000}s`, undefined);
  }
  if (exitCode === undefined || (exitCode !== 0 && !accept.includes(exitCode))) {
    const said = stderr.trim() || hideCredentials(bytes.toString(), secrets).trim();
    const ending = exitCode === undefined ? 'it was killed' : `it exited with status ${exitCode}`;
    throw new GitError(command, said.slice(-QUOTED_CHARACTERS) || ending, exitCode);
  }
  return {
    exitCode,
    bytes,
    stderr,
    get stdout() {
      return bytes.toString();
    },
  };
}

function hideCredentials(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret !== '')
    .reduce((hidden, secret) => hidden.replaceAll(secret, '***'), text)
    .replace(/(https?:\/\/)[^\s/]+@/g, '$1');
}
