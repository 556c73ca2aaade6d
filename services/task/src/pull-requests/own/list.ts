import { present, type Init } from '@steward/api';
import type { Change as ChainChange } from '@steward/api/internal/git/v1/mirror';
import type { Watched } from '@steward/api/internal/task/v1/pull';
import type { Context } from '../../context';
import { mustBeInert } from '../../issues/inert';
import { isQueued } from '../../queue/enqueue';
import { readLine, type Entry, type Line } from '../../queue/line';
import { queued } from '../../queue/queue';
import { explainWaits } from '../../queue/waits';
import { stateOf } from '../../tasks/life';
import type { TaskRecord } from '../../tasks/task';
import { wordOwnPull } from '../text';
import { admissionOf } from './record';
import { reportOf } from './report';

const projection = { history: 0, requests: 0, outbox: 0, pastCommits: 0, notes: 0, messages: 0, reviews: 0 };
const chainFields = ['branch', 'issue'].concat(
  ['message', 'commitMessage', 'rebuilds', 'approvedSecrets', 'approvedCommit'].map(
    (name) => `merge.${name}`,
  ),
);

export async function listPulls(
  { store, findStewards }: Context,
  cluster: string,
  projectId: string,
  taskIds: string[],
): Promise<Init<Watched>[]> {
  const find = (filter: object) =>
    store.tasks.find({ ...filter, cluster, projectId }, { projection }).toArray();
  const stewards = await findStewards(cluster, projectId);
  const concerned = [{ 'merge.pullKind': { $exists: true } }, { 'merge.admission': { $exists: true } }];
  const inQueue = { 'merge.status': { $in: queued }, ...(!stewards.reviewsOnForge && { $or: concerned }) };
  const found = (
    await Promise.all(
      taskIds.length > 0
        ? [find({ _id: { $in: taskIds } })]
        : [find(inQueue), find({ 'pull.watched': true })],
    )
  ).flat();
  const tasks = new Map(found.map((task) => [task._id, task]));
  const missing = found.flatMap(({ fixes }) => (fixes && !tasks.has(fixes) ? fixes : []));
  for (const root of missing.length > 0 ? await find({ _id: { $in: missing } }) : [])
    tasks.set(root._id, root);

  const lines = new Map<string, { line: Line; waits: ReturnType<typeof explainWaits> }>();
  for (const target of new Set(found.filter(isQueued).map(({ merge }) => merge.target))) {
    const line = await readLine(store, { projectId, target }, { fields: chainFields });
    lines.set(target, { line, waits: explainWaits(line, stewards) });
  }

  return [...tasks.values()].flatMap((root): Init<Watched>[] => {
    if (root.fixes) return [];
    const fix = tasks.get(root.fixId ?? '');
    const current = fix && isQueued(fix) ? fix : root;
    const target = current.merge?.target ?? root.pull?.target ?? '';
    const { line, waits } = lines.get(target) ?? {};
    const entry = line?.get(current._id);
    // It moved between the two readings.
    if (isQueued(current) && entry?.task.commit !== current.commit) return [];
    const chain = line && entry ? chainOf(line, entry) : [];
    return [
      {
        change: { rootId: root._id, taskId: current._id, commit: current.commit },
        stage: stageOf(current),
        target,
        pull: root.pull,
        admission: admissionOf(current),
        commits: entry?.own,
        source: root.originCommit
          ? { name: root.branch, commit: root.originCommit, onOrigin: true }
          : undefined,
        chain: chain.map(toChange),
        approved: chain.flatMap(({ _id, fixes = _id, commit, merge }) =>
          merge?.approvedCommit === commit ? fixes : [],
        ),
        ...wordOwnPull(root),
        report: root.pull && reportOf(root, current, waits?.get(current._id)),
        mergeCommit: root.mergeCommit,
        idleMs: Date.now() - current.updatedAt.getTime(),
      },
    ];
  });
}

function stageOf(task: TaskRecord): string {
  const state = stateOf(task);
  if (state === 'merged') return state;
  if (task.status === 'closed' || (state === 'deferred' && task.pull?.ending)) return 'withdrawn';
  if (task.status !== 'review') return 'aside';
  return state === 'merging' ? 'landing' : state === 'ejected' ? 'out' : 'queued';
}

/** A change after those beneath it, unless one of them is not fit to be shown. */
export function chainOf(line: Line, top: Entry): TaskRecord[] {
  const seen = new Set<Entry>();
  const chain: TaskRecord[] = [];
  function add(entry: Entry | undefined): boolean {
    if (!entry || entry.replaced) return false;
    const { task, bases } = entry;
    if (seen.has(entry)) return chain.includes(task);
    seen.add(entry);
    if (task.merge.status === 'awaiting_approval' || task.merge.regenerating) return false;
    // The origin's CI would run the fork's newest push with its secrets.
    if (entry !== top && task.merge.pullKind === 'fork') return false;
    return bases.every(({ _id }) => add(line.get(_id))) && chain.push(task) > 0;
  }
  return add(top) ? chain : [];
}

function toChange({ _id, fixes, commit, branch, merge, issue }: TaskRecord): Init<ChainChange> {
  const { message, commitMessage, arrival, rebuilds, approvedSecrets } = present(merge);
  const timeMs = Math.floor(arrival / 1000);
  const [isFix, inert] = [fixes !== undefined, mustBeInert({ issue })];
  return {
    taskId: fixes ?? _id,
    commit,
    branch,
    message,
    commitMessage,
    timeMs,
    rebuilds,
    approvedSecrets,
    isFix,
    inert,
  };
}
