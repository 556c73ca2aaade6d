import { once } from 'node:events';
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { ClientApp, ClientContext } from '@agentclientprotocol/sdk';
import { startProcess } from '@steward/process';
import type { AgentProcess, Obstacle } from '../contract';
import type { Scrub } from '../conversation/scrub';
import type { CommandLine } from './command-line';
import { JunkError, messageStream, readLines } from './wire';

const KEPT_LOG_LINES = 20;
const LONGEST_LOG_LINE = 1024 * 1024;
const EXIT_WAIT_MS = 1000;

export interface RunningProgram {
  agent: ClientContext;
  /** Aborts when the program can no longer be spoken to. */
  gone: AbortSignal;
  /** Settles after `gone`, when no process is left, with the reason. */
  ended: Promise<Obstacle>;
  /** The first reason given is the one that `ended` reports. */
  end(reason: string): Promise<Obstacle>;
  refusedHosts(): string[];
}

export interface LaunchOptions {
  title: string;
  line: CommandLine;
  process: AgentProcess;
  app: ClientApp;
  scrub: Scrub;
  onLog: (line: string) => void;
  /** Is awaited once no process is left. */
  onEnd: () => Promise<void>;
}

export async function launch({
  title,
  line,
  app,
  scrub,
  ...options
}: LaunchOptions): Promise<RunningProgram> {
  const started = await startProcess({ ...options.process, ...line, stdio: 'pipe' });
  const child = started.child as ChildProcessWithoutNullStreams;
  const exited = new Promise((resolve) => child.once('exit', resolve));
  const connection = app.connect(messageStream(child.stdin, child.stdout));
  const log: string[] = [];
  let givenReason: string | undefined;

  async function readLog() {
    for await (const text of readLines(child.stderr, LONGEST_LOG_LINE)) {
      options.onLog(text);
      if (text.trim() !== '') log.push(scrub(stripVTControlCharacters(text), 500));
      if (log.length > KEPT_LOG_LINES) log.shift();
    }
  }
  const logRead = readLog().catch((error: unknown) => connection.close(error));

  async function finish(): Promise<Obstacle> {
    const cause: unknown = connection.signal.reason;
    const junk =
      cause instanceof JunkError && `printed something that is not ACP: ${scrub(cause.message, 300)}`;
    if (!givenReason && !junk) await atMost(exited);
    const status = child.signalCode ?? child.exitCode;
    await started.endAll().finally(options.onEnd);
    await atMost(logRead);
    for (const stream of child.stdio) stream?.destroy();

    const lastWords = log.map((text) => `\n${text}`).join('');
    if (!givenReason && (status === 126 || status === 127)) {
      const message = `${title} cannot be run. Install it, or correct the agent's --command.${lastWords}`;
      return { outcome: 'missing-program', message };
    }
    const exit =
      typeof status === 'string' ? `was killed by ${status}` : `exited with status ${String(status)}`;
    const reason = givenReason ?? (junk || (status === null ? 'closed its output' : exit));
    return { outcome: 'failed', message: `${title} ${reason}${lastWords || '.'}` };
  }

  // Something that the program started may hold its output open after it has exited.
  void exited.then(() => atMost(connection.closed)).then(() => connection.close());
  const ended = once(connection.signal, 'abort').then(finish);
  return {
    agent: connection.agent,
    gone: connection.signal,
    ended,
    refusedHosts: () => started.hindrances?.().refusedHosts ?? [],
    end(reason) {
      if (!connection.signal.aborted) givenReason = reason;
      connection.close();
      return ended;
    },
  };
}

async function atMost(event: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([event, sleep(EXIT_WAIT_MS, undefined, timer)]).finally(() => timer.abort());
}
