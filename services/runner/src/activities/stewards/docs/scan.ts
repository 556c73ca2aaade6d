import { join, posix } from 'node:path';
import type { DocsOptions } from '@steward/api/internal/agent_registry/v1/run';
import type { DocsReport } from '@steward/docs-scan';
import { ANY_HOST, usefulPart } from '@steward/process';
import { readPlainFile } from '../../../host';
import { failure } from '../activity';
import { runInBash } from '../shell';
import type { RunContext } from '../workspace';

const TIMEOUT_MS = 2 * 3600_000;
const SCAN = 'set -f; steward docs scan $FLAGS -- "$DIRECTORY" > "$REPORT" || [ -s "$REPORT" ]';

/**
 * Scans the worktree, and gives the paths from the top of the repository. The scan is a process of its own, so
 * that it is sandboxed, and no page can stall the runner.
 */
export async function scanWorktree(context: RunContext, options: DocsOptions): Promise<DocsReport> {
  const { docsDirectory, autoFix, scanExternalLinks, externalLinkTimeout, allowedHosts } = options;
  const web = [
    '--external',
    `--timeout=${externalLinkTimeout}ms`,
    ...allowedHosts.map((host) => `--allow-host=${host}`),
  ];
  const flags = ['--json', ...(autoFix ? ['--fix'] : []), ...(scanExternalLinks ? web : [])];
  const env = {
    FLAGS: flags.join(' '),
    DIRECTORY: docsDirectory,
    GIT_CONFIG_PARAMETERS: "'core.fsmonitor=false'",
    REPORT: join(context.workspace.slot.TMPDIR, 'docs.json'),
  };
  const { shell } = context;
  // Links lead anywhere. The scan keeps away from private addresses by itself, and gets none of the setup's settings.
  const sandbox =
    shell.sandbox && scanExternalLinks
      ? { ...shell.sandbox, hosts: [ANY_HOST], home: undefined }
      : shell.sandbox;
  const result = await runInBash(
    { ...context, shell: { ...shell, sandbox } },
    { command: SCAN, env, timeoutMs: TIMEOUT_MS },
  );
  const file =
    result.outcome === 'exited' && result.exitCode === 0 ? await readPlainFile(env.REPORT) : undefined;
  if (!file)
    throw failure(
      `The scan failed. ${result.outcome === 'exited' ? usefulPart(result.output, 2000).trim() : 'It timed out.'}`,
    );

  const { findings, fixed, unchecked, ...counts } = JSON.parse(
    file.content.toString(),
    (_, value: unknown) => value ?? undefined,
  ) as DocsReport;
  const fromTop = <Item extends { file: string }>(items: Item[]) =>
    items.map((it) => ({ ...it, file: posix.join(docsDirectory, it.file) }));
  return { ...counts, findings: fromTop(findings), fixed: fromTop(fixed), unchecked: fromTop(unchecked) };
}
