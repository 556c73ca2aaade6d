import { present } from '@steward/api';
import type { DocsOptions } from '@steward/api/internal/agent_registry/v1/run';
import { usefulPart } from '@steward/process';
import { prosePrompt } from '@steward/prompts';
import { retryWhileUnavailable, splitNul, type Context } from '../../../host';
import { instruct } from '../instruct';
import type { Workplace } from '../workplace';

export const PAGES = ['*.md', '*.mdx', '*.markdown'];
const MOST_PAGES = 30;
const TIMEOUT_MS = 30 * 60_000;

export interface ProseCheck {
  /** Otherwise the next run is given the same pages again. */
  isDone: boolean;
  summary?: string;
}

/** Has the steward's agent, if it has one, read the pages that have changed since `checked`. */
export async function checkProse(
  context: Context,
  place: Workplace,
  options: DocsOptions,
  checked?: string,
): Promise<ProseCheck> {
  const { projectId: project, agent, runId } = place.turn;
  const found = await retryWhileUnavailable(place.signal, () =>
    context.peers.agents.getAgent({ project, agent }),
  );
  if (!present(found.agent).provider) return { isDone: false };
  const changed = await changedPages(place, options.docsDirectory, checked);
  if (changed.length === 0) return { isDone: true };

  const pages = changed.slice(0, MOST_PAGES);
  const prompt = prosePrompt({
    pages,
    mayEdit: options.autoFix,
    mayCreateTasks: options.createTasksForComplex,
  });
  const { outcome, text } = await instruct(context, place, {
    prompt,
    timeoutMs: TIMEOUT_MS,
    env: { STEWARD_RUN_ID: runId },
  });
  const said = usefulPart(text, 2000).trim();
  if (outcome !== 'done' && outcome !== 'answered')
    return { isDone: false, summary: `Its agent did not finish the changed pages: ${said}` };
  const some =
    changed.length > pages.length ? `the newest ${pages.length} of ${changed.length}` : pages.length;
  return {
    isDone: true,
    summary: `Its agent read ${some} changed page${changed.length === 1 ? '' : 's'}. ${said}`,
  };
}

/** Newest first. With no earlier run, or after the target was rewritten, those of the last week. */
async function changedPages(
  { worktree, target }: Workplace,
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
