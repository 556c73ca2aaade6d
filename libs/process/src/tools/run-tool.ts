import { existsSync, statSync } from 'node:fs';
import { sandboxArguments } from '../sandbox/arguments';
import type { Sandbox } from '../sandbox/view';
import { openShell, type Shell, type ToolResult } from './shell';

export interface ToolOptions {
  /** Its whole environment. */
  env: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string | Buffer;
  /** Ends it, with no exit code. */
  signal?: AbortSignal;
  /** It is ended likewise once it has printed about this much. */
  mostBytes?: number;
  /** Calls that follow each other share one, since making it costs several times as much as running git. */
  sandbox?: Sandbox;
}

const IDLE_MS = 5000;
const idle = new Map<Shell, { view: string; timer: NodeJS.Timeout }>();

/**
 * Runs a short-lived program of our own choosing, such as git. A fork is costly for a large process,
 * so the forking is left to small shells that are kept ready. `npm run bench -- git` measures the gain.
 */
export async function runTool(
  program: string,
  args: string[],
  { signal, sandbox, mostBytes, ...options }: ToolOptions,
): Promise<ToolResult> {
  // A sandbox may have a home of its own to name.
  const { HOME, ...homeless } = options.env;
  const script = scriptFor([program, ...args], sandbox ? { ...options, env: homeless } : options);
  signal?.throwIfAborted();
  const view = sandbox ? viewKey(sandbox, options.env) : '';
  const wrapper = () => sandbox && [sandbox.program, ...sandboxArguments(sandbox, options.env, '/')];
  const shell = takeShell(view) ?? openShell(wrapper(), sandbox && { HOME });
  const stop = () => shell.stop();
  signal?.addEventListener('abort', stop);
  const result = await shell.run(script, mostBytes);
  signal?.removeEventListener('abort', stop);
  if (result.exitCode !== undefined && !signal?.aborted) keepReady(shell, view);
  return result;
}

/** A sandbox goes on showing a folder that has been moved or replaced, so a folder's identity counts too. */
function viewKey(sandbox: Sandbox, { HOME, PATH }: NodeJS.ProcessEnv): string {
  const shown = [...sandbox.writable, ...(sandbox.readable ?? [])];
  const inodes = shown.map((path) => (existsSync(path) ? statSync(path).ino : 0));
  return JSON.stringify([sandbox, inodes, HOME, PATH]);
}

function takeShell(view: string): Shell | undefined {
  // The newest first, so that those which a burst left behind run out.
  for (const [shell, { view: own, timer }] of [...idle].reverse()) {
    if (own !== view) continue;
    idle.delete(shell);
    clearTimeout(timer);
    if (!shell.gone) return shell;
  }
  return undefined;
}

function keepReady(shell: Shell, view: string): void {
  const retire = () => {
    idle.delete(shell);
    shell.close();
  };
  idle.set(shell, { view, timer: setTimeout(retire, IDLE_MS).unref() });
}

function scriptFor(command: string[], { env, cwd, input }: ToolOptions): string {
  // Exported by the shell and not passed to `env`, since anyone can read a process's arguments.
  const variables = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && /^[A-Za-z_]\w*$/.test(name) ? `${name}=${shellQuote(value)}` : [],
  );
  const steps = [
    ...(cwd === undefined ? [] : [`cd -- ${shellQuote(cwd)}`]),
    ...(variables.length > 0 ? [`export ${variables.join(' ')}`] : []),
    `${input?.length ? `printf ${printed(input)} 2>/dev/null | ` : ''}exec ${command.map(shellQuote).join(' ')}`,
  ];
  return steps.join(' && ');
}

/** Between single quotes every character stands for itself. */
export function shellQuote(text: string): string {
  if (text.includes('\0'))
    throw new Error('a program cannot be given an argument or a variable with a NUL character');
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** The arguments with which `printf` writes exactly these bytes. */
function printed(input: string | Buffer): string {
  const escaped = Buffer.from(input)
    .toString('latin1')
    .replace(/[^\n -&(-[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return `%b '${escaped}'`;
}
