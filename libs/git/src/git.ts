import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { runTool } from '@steward/process';
import { runCommand, type GitOptions, type GitResult } from './command';
import { gitEnvironment } from './environment';

/**
 * Runs git in `directory` with a clean environment and no prompts. Not through simple-git, which adds
 * 50 ms to every command that prints nothing, as much of the plumbing does.
 */
export function git(directory: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  return runCommand(args, options, async (signal) => {
    const env = gitEnvironment(options);
    const { sandbox, input, mostBytes } = options;
    const { exitCode, stdout, stderr } = await runTool('git', ['-C', directory, ...args], {
      env,
      input,
      signal,
      sandbox,
      mostBytes,
    });
    return { exitCode, stdout: [stdout], stderr: [stderr] };
  });
}

/** Standard output without its last newline. */
export async function gitText(directory: string, args: string[], options?: GitOptions): Promise<string> {
  return (await git(directory, args, options)).stdout.replace(/\n$/, '');
}

/** For a caller that streams. It must handle the child's `error` event and end it. */
export function startGit(
  directory: string,
  args: string[],
  options: Pick<GitOptions, 'env' | 'config' | 'isolated'> = {},
): ChildProcessWithoutNullStreams {
  const child = spawn('git', ['-C', directory, ...args], { env: gitEnvironment(options) });
  // Git may exit without reading all of its input, and then its exit code says why.
  child.stdin.on('error', () => undefined);
  return child;
}
