import { present } from '@steward/api';
import { usefulPart } from '@steward/process';
import { prosePrompt } from '@steward/prompts';
import type { ProseCheck } from '@steward/workflows';
import { splitNul } from '../../../host';
import type { Workspace } from '../../../workspace';
import { instruct } from '../instruct';
import { dropEdits } from '../submit';
import type { RunContext } from '../workspace';

const PAGES = ['*.md', '*.mdx', '*.markdown'];
const MOST_PAGES = 30;
const TIMEOUT_MS = 30 * 60_000;

/** Has the steward's agent, if it has one, read the pages that have changed since it last did. */
export async function checkProse(context: RunContext): Promise<ProseCheck> {
  const { peers, run, workspace } = context;
  const { projectId: project, agent, runId } = run;
  const [found, { docs, checkedCommit }] = await Promise.all([
    peers.agents.getAgent({ project, agent }),
    peers.runState.loadRun({ run }),
  ]);
  if (!present(found.agent).provider) return { isDone: false };
  const options = present(docs);
  const changed = await changedPages(workspace, options.docsDirectory, checkedCommit);
  if (changed.length === 0) return { isDone: true };

  const pages = changed.slice(0, MOST_PAGES);
  const prompt = prosePrompt({
    pages,
    mayEdit: options.autoFix,
    mayCreateTasks: options.createTasksForComplex,
  });
  const { outcome, text } = await instruct(context, {
    prompt,
    timeoutMs: TIMEOUT_MS,
    env: { STEWARD_RUN_ID: runId },
  });
  const said = usefulPart(text, 2000).trim();
  const isDone = outcome === 'done' || outcome === 'answered';
  await dropEdits(context, isDone && options.autoFix ? PAGES : []);
  if (!isDone) return { isDone, summary: `Its agent did not finish the changed pages: ${said}` };
  const some =
    changed.length > pages.length ? `the newest ${pages.length} of ${changed.length}` : pages.length;
  return {
    isDone: true,
    summary: `Its agent read ${some} changed page${changed.length === 1 ? '' : 's'}. ${said}`,
  };
}

/** Newest first. With no earlier run, or after the target was rewritten, those of the last week. */
async function changedPages(
  { worktree, target }: Workspace,
  directory: string,
  checked?: string,
): Promise<string[]> {
  const isKnown =
    checked !== undefined &&
    (await worktree.ask(['rev-list', '--ignore-missing', '--max-count=1', checked])) !== '';
  const log = [
    'log',
    '--first-parent',
    '--format=',
    '--name-only',
    '-z',
    '--no-renames',
    '--diff-filter=AM',
    isKnown ? `^${checked}` : '--since=7.days',
    target,
  ];
  const [changed, all] = await Promise.all([
    worktree.ask([...log, '--', ...PAGES]),
    worktree.ask(['ls-tree', '-r', '--name-only', '-z', target]),
  ]);
  const existing = new Set(splitNul(all));
  return [...new Set(splitNul(changed))].filter(
    (path) => existing.has(path) && (directory === '.' || path.startsWith(`${directory}/`)),
  );
}
