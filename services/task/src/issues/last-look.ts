import { UnavailableError } from '@steward/api';
import type { Context } from '../context';
import { queueChanged } from '../queue/queue';
import { owes } from './act';
import { withIntake } from './lease';
import { readWork } from './load';
import { observe } from './observe';
import { read } from './poll';
import { reconcile } from './sync';
import { standAside } from './unread';

const CALL_TIMEOUT_MS = 60_000;
/** A look that is under way may have a hundred comments to write. */
const LEASE_PATIENCE_MS = 5000;
const BATCH = 20;

interface Landing {
  cluster: string;
  projectId: string;
  changes: { taskId: string }[];
}

/**
 * Reads the issues of changes that are about to land. A comment, an edit or a withdrawal that the next look would have
 * found takes its change out of the queue now, and the landing is then refused as outdated. Returns what the landing
 * waits for if they cannot be read.
 */
export async function lookBeforeLanding(context: Context, landing: Landing, signal: AbortSignal) {
  try {
    await readIssuesOf(context, landing, signal);
    return undefined;
  } catch (error) {
    if (!(error instanceof UnavailableError)) throw error;
    return {
      waitsFor: `a last reading of its issue (${error.message.replace(/\s*\n\s*/g, ' ')})`,
      needsPerson: error.reason === 'forge_unusable',
    };
  }
}

/** As `lookBeforeLanding`, where a landing can be given up at no cost. It then goes on without the issues' changes. */
export async function lookOrStandAside(
  context: Context,
  landing: Landing,
  signal: AbortSignal,
): Promise<void> {
  const wait = await lookBeforeLanding(context, landing, signal);
  if (!wait) return;
  const taskIds = landing.changes.map(({ taskId }) => taskId);
  await standAside(context.store, landing, taskIds, wait.waitsFor);
  throw queueChanged();
}

async function readIssuesOf(
  { store, peers: peersOf, findProject }: Context,
  { cluster, projectId, changes }: Landing,
  signal: AbortSignal,
): Promise<void> {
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
    const { issues } = await peers.tracker.readIssues({ projectId, numbers: batch }, call);
    const records = await find();
    const workOf = await readWork(store, records);
    const hasNews = records.some((record) => {
      const issue = issues.find(({ number }) => number === record.number);
      return owes(observe(record, issue, label, workOf(record)), workOf(record));
    });
    // Only then is a look that is under way waited for.
    if (!hasNews) continue;
    await withIntake(
      store,
      { cluster, projectId },
      { signal, patienceMs: LEASE_PATIENCE_MS },
      async (intake) => {
        const look = { store, peers, project, label, intake, call };
        await read(look, await find());
        await reconcile(look, await find());
      },
    );
  }
}
