import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

function findRoot(dir: string): string {
  return existsSync(join(dir, 'nx.json')) ? dir : findRoot(dirname(dir));
}

export const root = findRoot(dirname(fileURLToPath(import.meta.url)));
export const stewardBin = join(root, 'bin', 'steward.js');

/** All that the programs under test are given of this machine: none of its user's settings or credentials. */
export function cleanEnv(home: string): Record<string, string> {
  return {
    PATH: process.env.PATH ?? '',
    HOME: home,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    STEWARD_EMBEDDINGS_LOCAL: 'off',
    npm_config_update_notifier: 'false',
  };
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
  uid?: number;
  gid?: number;
}

/** Runs a program to its end. A failure is a result, not an error. */
export function run(program: string, args: string[], { input, ...options }: RunOptions = {}) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve, reject) => {
    const child = execFile(program, args, { ...options, maxBuffer: 2 ** 30 }, (error, stdout, stderr) => {
      if (error && typeof error.code !== 'number')
        reject(new Error(`${program} did not finish: ${error.message}`));
      else resolve({ status: Number(error?.code ?? 0), stdout, stderr });
    });
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** Standard output, or an error with all that the program said. */
export async function succeed(program: string, args: string[], options?: RunOptions): Promise<string> {
  const { status, stdout, stderr } = await run(program, args, options);
  if (status !== 0)
    throw new Error(`${[program, ...args].join(' ')} exited with ${status}: ${stderr}${stdout}`);
  return stdout;
}
