import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setMaxListeners } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { decode, encodeEdited } from '@steward/text';
import pLimit from 'p-limit';

const NOT_FOUND = 127;
const SHOWN_CHARACTERS = 2000;
const LOOKUPS_AT_ONCE = 4;

/** An answer from a cache would pass for "nothing is new", so no tool may work offline. */
const SETTINGS = {
  NO_COLOR: '1',
  // With `production`, pnpm leaves the development dependencies out.
  NODE_ENV: undefined,
  npm_config_offline: 'false',
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  UV_OFFLINE: '0',
  UV_FROZEN: undefined,
  UV_LOCKED: undefined,
  CARGO_NET_OFFLINE: 'false',
};

const stop = new AbortController();
setMaxListeners(0, stop.signal);

/** Ends the tools that run, and starts no more. The work then fails, and puts back the files that it was trying out. */
export const stopTools = () => stop.abort();

interface RunOptions {
  env?: Record<string, string>;
  input?: string;
  /** Says whether output is an answer, whatever the exit status. */
  isAnswer?: (output: string) => boolean;
}

/** Gives a tool's output. `command` is our own text for `sh`, and `args` follow it as they are. */
export function run(cwd: string, command: string, args: string[] = [], options: RunOptions = {}) {
  const env = { ...process.env, ...SETTINGS, ...options.env };
  return new Promise<string>((resolve, reject) => {
    const script = ['-c', `${command} "$@"`, 'sh', ...args];
    execFile(
      'sh',
      script,
      { cwd, env, maxBuffer: Infinity, signal: stop.signal },
      (error, stdout, stderr) => {
        if (stop.signal.aborted) return reject(new Error('it was interrupted'));
        const isAnswered = options.isAnswer ? options.isAnswer(stdout) : error === null;
        if (isAnswered) return resolve(stdout);
        const name = /\b(p?npm|uv|cargo|python3)\b/.exec(command)?.[0] ?? command;
        const said = `${stdout}\n${stderr}`.trim().slice(-SHOWN_CHARACTERS);
        const isMissing = error?.code === NOT_FOUND;
        reject(
          new Error(isMissing ? `${name} is not installed, or not on PATH` : `${name} failed:\n${said}`),
        );
      },
    )
      .stdin?.on('error', () => undefined)
      .end(options.input);
  });
}

/** Asks about each item, a few at a time, and about no more after a failure. */
export async function askEach<Item, Answer>(items: Item[], ask: (item: Item) => Promise<Answer>) {
  const limit = pLimit(LOOKUPS_AT_ONCE);
  return Promise.all(items.map((item) => limit(ask, item))).finally(() => limit.clearQueue());
}

export async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'steward-upkeep-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
}

export const readText = async (path: string) => decode(await readFile(path));

/** The texts of a tool's settings: the files of these names in a folder and above it, and then the others. */
export async function readSettings(folder: string, names: string[], others: string[]): Promise<string[]> {
  const upwards = (it: string): string[] => [it, ...(dirname(it) === it ? [] : upwards(dirname(it)))];
  const paths = [...upwards(folder).flatMap((it) => names.map((name) => join(it, name))), ...others];
  return Promise.all(paths.filter((path) => existsSync(path)).map(readText));
}

/** Keeps the file's encoding. */
export async function editFile(path: string, edit: (text: string) => string): Promise<void> {
  const bytes = await readFile(path);
  const edited = edit(decode(bytes));
  if (edited !== decode(bytes)) await writeFile(path, encodeEdited(bytes, edited));
}

/** Gives a function that puts the files back as they are now. */
export async function saveFiles(paths: string[]): Promise<() => Promise<unknown>> {
  const saved = await Promise.all(paths.map(async (path) => [path, await readFile(path)] as const));
  return () => Promise.all(saved.map(([path, bytes]) => writeFile(path, bytes)));
}

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
