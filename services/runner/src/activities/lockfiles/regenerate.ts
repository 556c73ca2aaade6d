import { lstat, readFile, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { limits } from '@steward/api';
import type { LockfileCommand } from '@steward/api/internal/git/v1/conflict';
import { describeRefusal, isWithin, runCommand, usefulPart } from '@steward/process';
import type { LockfilesInput, Regenerated } from '@steward/workflows';
import { Context as Activity } from '@temporalio/activity';
import { retryWhileUnavailable, tries, type Context } from '../../host';
import { succeeded, withGateWorkspace, type Shell, type StepResult } from '../../workspace';

const TOOL_TIMEOUT_MS = 10 * 60_000;
const GIT = { timeoutMs: 120_000 };
const EXCERPT_BYTES = 4096;
const MOST_BYTES = limits.messageBytes - 2 ** 20;

/** Runs the project's tools on the conflicting lockfiles of a merge, where a gate would run, and has the result checked. */
export async function regenerate(
  context: Context,
  job: LockfilesInput & { base: string; commit: string },
): Promise<Regenerated> {
  const { conflicts, mirror } = context.peers;
  const { projectId, target, base } = job;
  const signal = Activity.current().cancellationSignal;
  const { seeded, lockfiles, ...known } = await retryWhileUnavailable(signal, () =>
    conflicts.planLockfiles(job, GIT),
  );
  if (!seeded) return known;

  const forGate = await retryWhileUnavailable(signal, () =>
    mirror.getRunSettings({ projectId, purpose: 'gate' }),
  );
  // The setup would run install scripts, and would refuse a lockfile that is not finished.
  const settings = { ...forGate, setup: '', exclusiveGate: false };
  const request = { projectId, target, commit: seeded, baseCommit: base, settings, signal };
  const contents: Record<string, Buffer> = {};
  const { setup, gate } = await withGateWorkspace(
    context,
    { ...request, tries: tries(), isTrial: false },
    async (shell) => {
      let room = MOST_BYTES;
      for (const lockfile of lockfiles) {
        const ran = await runTool(shell, lockfile);
        signal.throwIfAborted();
        if (ran.failure) return ran;
        const content = await readWithin(shell.cwd, lockfile.path, room);
        if (!content)
          return {
            ...ran,
            failure: `${lockfile.path}: the tool left no ordinary file, or one that is too large`,
          };
        contents[lockfile.path] = content;
        room -= content.length;
      }
      return { output: '', durationMs: 0 };
    },
  );
  const { failure, output } = gate ?? setup;
  if (failure) return { problem: `${failure}\n${usefulPart(output, EXCERPT_BYTES)}`.trim() };
  return retryWhileUnavailable(signal, () => conflicts.storeLockfiles({ ...job, contents }, GIT));
}

async function runTool(shell: Shell, { path, command }: LockfileCommand): Promise<StepResult> {
  const env = { ...shell.env, STEWARD_LOCKFILE_FOLDER: `./${dirname(path)}` };
  const result = await runCommand({
    ...shell,
    env,
    command: `cd "$STEWARD_LOCKFILE_FOLDER" && ${command}`,
    timeoutMs: TOOL_TIMEOUT_MS,
  });
  if (succeeded(result)) return result;
  const ending =
    result.outcome === 'exited' ? `exited with status ${result.exitCode}` : 'did not finish in time';
  const refusal = result.refusedHosts?.length ? `. ${describeRefusal(result.refusedHosts)}` : '';
  return { ...result, failure: `${path}: its tool ${ending}${refusal}` };
}

/** This reads outside the sandbox, so it follows no link out of the checkout. */
async function readWithin(checkout: string, path: string, mostBytes: number): Promise<Buffer | undefined> {
  const real = await realpath(join(checkout, path)).catch(() => undefined);
  if (!real || !isWithin(real, await realpath(checkout))) return undefined;
  const stats = await lstat(real);
  return stats.isFile() && stats.size <= mostBytes ? readFile(real) : undefined;
}
