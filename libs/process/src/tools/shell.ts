import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';

export interface ToolResult {
  /** Undefined if it was stopped. As in a shell, 127 if there is no such program. */
  exitCode: number | undefined;
  stdout: Buffer;
  stderr: Buffer;
}

/** A `sh` that runs one script after another. */
export interface Shell {
  /** If `exitCode` is undefined, the shell has ended too. */
  run(script: string, mostBytes?: number): Promise<ToolResult>;
  /** Lets an idle shell exit. */
  close(): void;
  /** Ends it, and whatever it is running. */
  stop(): void;
  readonly gone: boolean;
}

const KILL_AFTER_MS = 2000;
const STATUS_DIGITS = 3;

/** `wrapper` is a command that runs the shell, such as a sandbox's. */
export function openShell(wrapper: string[] = [], env: NodeJS.ProcessEnv = {}): Shell {
  const [program, ...args] = [...wrapper, '/bin/sh'];
  const child = spawn(program, args, { env, cwd: wrapper.length > 0 ? '/' : undefined, detached: true });
  const pipes = [child.stdin, child.stdout, child.stderr].filter((pipe) => pipe instanceof Socket);
  let gone = false;
  // Whoever waits for its output sees that end.
  for (const source of [child, ...pipes]) source.on('error', () => (gone = true));
  child.on('exit', () => (gone = true));
  child.unref();
  // It outlives SIGTERM and broken pipes, so that its group's id is still its own when SIGKILL follows.
  child.stdin.write('trap : TERM PIPE\n');

  function signalGroup(signal: NodeJS.Signals): void {
    try {
      if (!gone && child.pid !== undefined) process.kill(-child.pid, signal);
    } catch {
      // It has just exited.
    }
  }

  function stop(): void {
    // On SIGTERM git removes its lock files.
    signalGroup('SIGTERM');
    setTimeout(signalGroup, KILL_AFTER_MS, 'SIGKILL').unref();
    child.stdout.destroy();
    child.stderr.destroy();
  }

  return {
    async run(script, mostBytes = Infinity) {
      let bytes = 0;
      function count(chunk: Buffer): void {
        if ((bytes += chunk.length) > mostBytes && !child.stdout.destroyed) stop();
      }
      const mark = randomBytes(12).toString('hex');
      for (const pipe of pipes) pipe.ref();
      child.stdin.write(`(${script}) </dev/null; printf '${mark}%03d' $?; printf '${mark}000' >&2\n`);
      child.stdout.on('data', count);
      const [stdout, stderr] = await Promise.all([
        readUpTo(child.stdout, mark),
        readUpTo(child.stderr, mark),
      ]);
      child.stdout.off('data', count);
      for (const pipe of pipes) pipe.unref();
      return {
        exitCode: stderr.status === undefined || bytes > mostBytes ? undefined : stdout.status,
        stdout: stdout.bytes,
        stderr: stderr.bytes,
      };
    },

    get gone() {
      return gone;
    },

    close: () => void child.stdin.end(),

    stop,
  };
}

function readUpTo(stream: Readable, mark: string): Promise<{ bytes: Buffer; status?: number }> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let recent = Buffer.alloc(0);
    const length = mark.length + STATUS_DIGITS;

    function finish(dropped = 0, status?: number): void {
      stream.off('data', take).off('close', close);
      const bytes = Buffer.concat(chunks);
      resolve({ bytes: bytes.subarray(0, bytes.length - dropped), status });
    }
    function take(chunk: Buffer): void {
      chunks.push(chunk);
      recent = Buffer.concat([recent.subarray(-length), chunk]);
      const at = recent.indexOf(mark);
      if (at < 0 || recent.length < at + length) return;
      finish(recent.length - at, Number(recent.toString('latin1', at + mark.length, at + length)));
    }
    const close = () => finish();

    if (stream.destroyed) close();
    else stream.on('data', take).on('close', close);
  });
}
