import type { Applied, Row } from '@steward/dead-code';
import type { DecisionActivities } from '@steward/workflows';
import { runCleanup } from '../dead-code/scan';
import { failure } from './activity';
import { LEDGER_FILES } from './cleanup';
import { runInBash } from './shell';
import { describeSubmission, dropEdits, submit } from './submit';
import type { InWorkspace, RunContext } from './workspace';

const titles: Record<string, string> = {
  remove: 'Remove dead code',
  keep: 'Keep code that looks dead',
  later: 'Put off a decision on dead code',
};

/** They run the commands that a person would run in a clone. */
export const decisionSteps: InWorkspace<DecisionActivities> = {
  async applyDecision({ shell, workspace }, { decision, ids, reason }) {
    if (decision !== 'remove') {
      const flags = reason ? [`--reason=${reason}`] : [];
      for (const id of ids) {
        const row = await runCleanup<Row>(shell, decision === 'keep' ? 'keep' : 'defer', [
          ...flags,
          '--',
          id,
        ]);
        if ('problem' in row) throw failure(`Nothing was changed. ${row.problem}`);
      }
      return {};
    }
    if (workspace.setupProblem) throw failure(`Nothing was removed. ${workspace.setupProblem}`);
    const applied = await runCleanup<Applied>(shell, 'apply', ['--', ...ids]);
    if ('problem' in applied) throw failure(`Nothing was removed. ${applied.problem}`);
    const { outcome, failure: check } = applied;
    if (outcome === 'applied') return {};
    if (!check) throw failure('Nothing was removed, as it was interrupted.');
    const when = outcome === 'check_failed' ? 'without the code' : 'with the code too';
    const problem = `Nothing was removed, as ${check.command} fails ${when}:\n${check.output}`;
    if (outcome === 'check_failed') return { problem };
    throw failure(problem);
  },

  async submitDecision(context, { decision, ids, reason, by }, { problem }) {
    const removes = decision === 'remove' && !problem;
    if (removes) await dropUncommitted(context);
    else await dropEdits(context, LEDGER_FILES);
    const decided = `${by} decided "${decision}" for ${ids.join(', ')}.`;
    const change = await submit(context, {
      key: 'decision',
      title: `${titles[problem ? 'keep' : decision] ?? ''}: ${ids.join(', ')}`,
      summary: [decided, reason, problem].filter(Boolean).join('\n\n'),
    });
    const submitted = describeSubmission(removes ? 'the removal' : 'the ledger', change);
    return {
      status: (problem ?? change.problem) ? 'failed' : 'completed',
      taskId: change.taskId,
      summary: [decided, submitted ?? 'The ledger says so already.', problem].filter(Boolean).join(' '),
    };
  },
};

/** What the checks have left behind is no part of the removal. */
async function dropUncommitted(context: RunContext): Promise<void> {
  const result = await runInBash(context, {
    command: 'git reset -q --hard; git clean -qfd',
    timeoutMs: 600_000,
  });
  if (result.outcome !== 'exited' || result.exitCode !== 0)
    throw new Error(`what the checks left could not be removed: ${result.output}`);
}
