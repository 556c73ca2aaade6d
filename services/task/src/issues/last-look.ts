import { UnavailableError } from '@steward/api';
import type { Context } from '../context';
import { owes } from './act';
import { withIntake } from './lease';
import { readWork } from './load';
import { observe } from './observe';
import { read } from './poll';
import { reconcile } from './sync';

const CALL_TIMEOUT_MS = 60_000;
const BATCH = 20;

/**
 * Reads the issues of changes that are about to land. A comment, an edit or a withdrawal that the next look would have
 * found takes its change out of the queue now, and the landing is then refused as outdated.
 */
export async function lookBeforeLanding(
  { store, peers: peersOf, findProject }: Context,
  scope: { cluster: string; projectId: string },
  changes: { taskId: string }[],
  signal: AbortSignal,
): Promise<void> {
  const { cluster, projectId } = scope;
  const project = await findProject(cluster, projectId);
  const label = project.issueLabel;
  if (!label || changes.length === 0) return;
  const numbers = (await store.tasks.distinct('issue.number', {
    _id: { $in: changes.map(({ taskId }) => taskId) },
  })) as number[];
  const [peers, call] = [peersOf(cluster), { signal, timeoutMs: CALL_TIMEOUT_MS }];

  for (let at = 0; at < numbers.length; at += BATCH) {
    const batch = numbers.slice(at, at + BATCH);
    const find = () => store.issues.find({ projectId, number: { $in: batch } }).toArray();
    const { issues } = await peers.tracker.readIssues({ projectId, numbers: batch }, call).catch(explain);
    const records = await find();
    const workOf = await readWork(store, records);
    const hasNews = records.some((record) => {
      const issue = issues.find(({ number }) => number === record.number);
      return owes(observe(record, issue, label, workOf(record)), workOf(record));
    });
    // Only then is a look that is under way waited for.
    if (!hasNews) continue;
    await withIntake(store, { cluster, projectId }, signal, async (intake) => {
      const look = { store, peers, project, label, intake, call };
      await read(look, await find());
      await reconcile(look, await find());
    });
  }
}

function explain(error: unknown): never {
  if (!(error instanceof UnavailableError)) throw error;
  throw new UnavailableError(
    `a change's issue must be read before it lands, and ${error.message}\nTo land without that, run: steward project set --issue-label ""`,
    { reason: error.reason },
  );
}
