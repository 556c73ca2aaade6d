import type { RunInput } from '@steward/workflows';
import { escalate, ownTaskQueueOf, type Context } from '../../../host';
import { runnerIsShort } from '../../wording';
import { recordFindings } from '../activity';

/** Tells a person once of each time that a runner is low on something. The runner turns work away by itself. */
export async function checkRunners(context: Context, run: RunInput) {
  const { runners } = await context.peers.runState.listRunners({});
  for (const { id, host, shortage, shortSince = 0 } of runners) {
    if (!shortage) continue;
    const notice = { key: `short/${id}/${shortSince}`, content: runnerIsShort(host, shortage) };
    if (!run.dryRun) await escalate(context, { projectId: run.projectId, ...notice });
    await recordFindings(context, run, [
      {
        kind: 'low_resources',
        runner: host,
        detail: `it ${shortage}`,
        ageMs: Math.max(0, Date.now() - shortSince),
        action: 'tell a person, once; it is given no new work',
      },
    ]);
  }
  return runners.map(({ id, host }) => ({ host, taskQueue: ownTaskQueueOf(context.cluster, id) }));
}
