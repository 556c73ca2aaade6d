import { join } from 'node:path';
import type { CleanupReport } from '@steward/dead-code';
import { runCommand, usefulPart } from '@steward/process';
import { readPlainFile } from '../../host';
import type { Shell } from '../../workspace';

const TIMEOUT_MS = 30 * 60_000;

export function scanForDeadCode(shell: Shell, flags: string[]) {
  return runCleanup<CleanupReport>(shell, 'scan', ['--no-cache', ...flags]);
}

/** It is a process of its own, so that it is sandboxed, and no file can stall the runner. `shell` has `steward` on its PATH. */
export async function runCleanup<Report>(
  shell: Shell,
  command: 'scan' | 'apply' | 'keep' | 'defer',
  flags: string[],
): Promise<Report | { problem: string }> {
  const report = join(shell.env.TMPDIR ?? '', 'cleanup.json');
  const words = flags.map((flag) => `'${flag.replaceAll("'", String.raw`'\''`)}'`).join(' ');
  const result = await runCommand({
    ...shell,
    command: `steward cleanup ${command} --json ${words} > "$REPORT" || [ -s "$REPORT" ]`,
    // The project's settings have decided on a sandbox for the whole command.
    env: { ...shell.env, REPORT: report, STEWARD_TOOL_SANDBOX: 'off' },
    timeoutMs: TIMEOUT_MS,
  });
  shell.signal?.throwIfAborted();
  if (result.outcome !== 'exited') return { problem: 'It timed out.' };
  const file = result.exitCode === 0 ? await readPlainFile(report) : undefined;
  if (!file)
    return {
      problem: usefulPart(result.output, 2000)
        .trim()
        .replace(/^error: /m, ''),
    };
  return JSON.parse(file.content.toString(), (_, value: unknown) => value ?? undefined) as Report;
}
