import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Duplex, Readable } from 'node:stream';
import { createBoundedText } from './output/bounded';
import { withoutMark } from './output/mark';
import { createMasker } from './output/mask';
import type { SandboxOptions } from './sandbox/launch';
import { SandboxError, type Sandbox } from './sandbox/view';
import { startProcess } from './start-process';

export interface CommandOptions extends Pick<SandboxOptions, 'onHindrance'> {
  /** Runs through `sh`, with no standard input. */
  command: string;
  cwd: string;
  /** Added to the allow-listed part of this process's environment. */
  env: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
  secrets: readonly string[];
  /** Receives all of standard output and error, in order and masked. */
  onOutput?: (maskedText: string) => void;
  /** Where the command is noted while it runs, for `endRecordedProcesses`. */
  recordsDir: string;
  /** If it cannot be made, nothing runs and `runCommand` throws `SandboxError`. */
  sandbox?: Sandbox;
}

/** A command ended by a signal has exited with 128 plus the signal's number, as in a shell. */
type Ending = { outcome: 'exited'; exitCode: number } | { outcome: 'timed-out' } | { outcome: 'stopped' };

/** After a failure, `output` ends with what the sandbox kept the command from doing. */
export type CommandResult = Ending & { output: string; durationMs: number; refusedHosts?: string[] };

// Node gives a child sockets, on which `echo >/dev/stderr` fails, so output goes through a real pipe
// to a `cat` that outlives SIGTERM. Descriptor 3 holds the command back until it has been recorded,
// and brings its exit status back even while something that it left behind keeps the pipe open.
// The status can overtake the output, and `cat` dies with a sandbox, so a mark says when all is through.
const wrapper = (report: string) => `read _ <&3 || exit
{ /bin/sh -c -- "$1" 3>&-; status=$?; echo $status ${report} >&3; printf '\\001%s' "$2"; } 2>&1 |
{ trap '' TERM; command -p cat; }`;
const PLAIN = wrapper('');
// It greets first, and after a failure adds the counters of its network, on the same line.
const SANDBOXED = `exec 2>/dev/null; echo >&3
${wrapper('$([ $status = 0 ] || command -p cat /proc/net/snmp 2>/dev/null)')}`;
const SANDBOX_TIMEOUT_MS = 120_000;
const OUTPUT_TIMEOUT_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a command to its end. When this returns or throws, nothing that the command started is left. */
export async function runCommand(options: CommandOptions): Promise<CommandResult> {
  if (options.signal?.aborted) return { outcome: 'stopped', output: '', durationMs: 0 };
  const began = performance.now();
  const { sandbox } = options;
  const mark = randomBytes(12).toString('hex');
  const { child, endAll, hindrances } = await startProcess({
    program: '/bin/sh',
    args: ['-c', sandbox ? SANDBOXED : PLAIN, 'sh', options.command, mark],
    cwd: options.cwd,
    env: options.env,
    stdio: ['ignore', 'pipe', sandbox ? 'pipe' : 'ignore', 'pipe'],
    recordsDir: options.recordsDir,
    sandbox,
    onHindrance: options.onHindrance,
  });
  const control = (child.stdio[3] as Duplex).on('error', () => control.destroy());
  const closed = new Promise((resolve) => child.once('close', resolve));
  const output = collectOutput(child.stdio[1] as Readable, `\x01${mark}`, options);
  let ending: Ending;
  let counters = '';
  try {
    if (sandbox) await waitForSandbox(child, control, closed);
    control.on('data', (report: Buffer) => (counters = String(report))).write('\n');
    ending = await waitForEnding(child, control, options, output.failure);
    if (ending.outcome === 'exited') {
      if (child.signalCode === null) await waitAtMost(output.through, OUTPUT_TIMEOUT_MS);
      // Usually the wrapper is about to exit, and then one look at the process table is enough.
      await waitAtMost(closed, 20);
    }
  } finally {
    await endAll();
    await waitAtMost(closed, 5000);
    for (const stream of child.stdio) stream?.destroy();
  }
  const [text, durationMs] = [output.finish(), Math.round(performance.now() - began)];
  const { refusedHosts, sentences = [] } = hindrances?.({ output: text, counters }) ?? {};
  const hasPassed = ending.outcome === 'exited' && ending.exitCode === 0;
  const postscript = hasPassed ? '' : sentences.map((sentence) => `\n${sentence}`).join('');
  return { ...ending, output: text + postscript, durationMs, refusedHosts };
}

/** The sandbox's own failure must not pass for the command's, so the wrapper greets from inside first. */
async function waitForSandbox(child: ChildProcess, control: Readable, closed: Promise<unknown>) {
  let said = '';
  child.stderr?.on('data', (chunk: Buffer) => (said = (said + String(chunk)).slice(-2000)));
  const state = { isMade: false };
  await waitAtMost(
    Promise.race([
      once(control, 'data').then(
        () => (state.isMade = true),
        () => undefined,
      ),
      closed,
    ]),
    SANDBOX_TIMEOUT_MS,
  );
  if (!state.isMade)
    throw new SandboxError(`the sandbox could not be made: ${said.trim() || 'it did not start'}`);
}

async function waitForEnding(
  child: ChildProcess,
  control: Readable,
  { signal, timeoutMs }: CommandOptions,
  failure: AbortSignal,
): Promise<Ending> {
  let timer: NodeJS.Timeout | undefined;
  let stop = (): void => undefined;
  try {
    return await new Promise<Ending>((resolve) => {
      stop = () => resolve({ outcome: 'stopped' });
      if (signal?.aborted) stop();
      signal?.addEventListener('abort', stop);
      failure.addEventListener('abort', stop);
      if (timeoutMs !== undefined) {
        timer = setTimeout(() => resolve({ outcome: 'timed-out' }), Math.min(timeoutMs, LONGEST_TIMER_MS));
      }
      control.once('data', (status: Buffer) =>
        resolve({ outcome: 'exited', exitCode: parseInt(String(status)) }),
      );
      child.once('exit', (_code, killer) => {
        if (killer) resolve({ outcome: 'exited', exitCode: 128 + constants.signals[killer] });
      });
      // No status came, so the part of the wrapper that reports it was killed.
      child.once('close', () => resolve({ outcome: 'exited', exitCode: 128 + constants.signals.SIGKILL }));
    });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
  }
}

/** If `onOutput` throws, `failure` aborts and `finish` throws the same error. */
function collectOutput(stream: Readable, mark: string, { secrets, onOutput }: CommandOptions) {
  const masker = createMasker(secrets);
  const kept = createBoundedText();
  const failed = new AbortController();
  function accept(text: string): void {
    if (text === '' || failed.signal.aborted) return;
    kept.append(text);
    try {
      onOutput?.(text);
    } catch (error) {
      failed.abort(error);
    }
  }
  let pass = (): void => undefined;
  const through = new Promise<void>((resolve) => (pass = resolve));
  const unmarked = withoutMark(mark, pass);
  stream.setEncoding('utf8').on('data', (chunk: string) => accept(masker.write(unmarked.write(chunk))));
  stream.once('close', pass);
  return {
    through,
    failure: failed.signal,
    finish(): string {
      accept(masker.write(unmarked.end()) + masker.end());
      failed.signal.throwIfAborted();
      return kept.text();
    },
  };
}

function waitAtMost(event: Promise<unknown>, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    void event.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
