import { UnavailableError } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { Context } from '../context';
import { filesInUse, startableTasks } from '../dispatch/startable';
import { isQueued } from '../queue/enqueue';
import { lineOf, readSubmitted } from '../queue/line';
import { holdsOf } from '../queue/status';
import { explainWaits } from '../queue/waits';
import type { Store } from '../store';
import type { TaskRecord } from '../tasks/task';
import { MOST_STEPS } from './explain';
import type { Facts, QueueFacts } from './facts';

const REGISTRY_TIMEOUT_MS = 5000;

/** Leaves out what is long, and what no answer needs. */
export const whyProjection = Object.fromEntries(
  [
    'description',
    'acceptance',
    'summary',
    'notes',
    'history',
    'requests',
    'outbox',
    'pastCommits',
    'searchKeys',
  ]
    .concat('submitted', 'landed', 'merge.beneath', 'merge.message')
    .map((path) => [path, 0]),
);

/** Reads what `explain` needs for these tasks of one project. */
export async function readFacts(
  { store, peers, projectFlag }: Context,
  cluster: string,
  project: Project,
  asked: TaskRecord[],
): Promise<Facts> {
  const scope = { cluster, projectId: project.id };
  const [staffing, flag, record, runningGates] = await Promise.all([
    peers(cluster)
      .staffing.getStaffing({ projectId: project.id }, { timeoutMs: REGISTRY_TIMEOUT_MS })
      .catch((error: unknown) => {
        if (!(error instanceof UnavailableError)) throw error;
        return undefined;
      }),
    projectFlag(cluster, project),
    store.projects.findOne({ _id: project.id }),
    store.gates
      .find({ ...scope, status: 'running' }, { projection: { taskIds: 1 }, sort: { rank: 1 } })
      .toArray(),
  ]);
  const facts: Facts = {
    paused: project.paused,
    queuePaused: record?.queuePaused ?? false,
    projectFlag: flag,
    staffing,
    runningGates,
    tasks: new Map(),
    withheldBy: new Map(),
    filesHeld: new Map(),
    startable: new Set(),
    queues: new Map(),
  };

  let inUse: Awaited<ReturnType<typeof filesInUse>> | undefined;
  /** Notes what bears on a task, and returns the tasks that it may wait for. */
  async function lookInto(task: TaskRecord): Promise<(string | undefined)[]> {
    const { _id, merge, files } = task;
    if (isQueued(task)) {
      if (facts.queues.size === 0)
        facts.queues = await readQueues(store, project.id, staffing?.reviewerNames);
      return [facts.queues.get(task.merge.target)?.waits.get(_id)?.base];
    }
    if (task.ready && files.length > 0) {
      inUse ??= await filesInUse(store, scope);
      for (const file of files) {
        const by = inUse.overlapping(file).next().value;
        if (by && !facts.filesHeld.has(_id)) facts.filesHeld.set(_id, { by, file });
      }
    }
    if (merge && !merge.status) {
      const withheld = { $in: merge.commits.filter((commit) => !task.withheld?.includes(commit)) };
      const others = { ...scope, withheld, _id: { $nin: [_id, task.fixes ?? _id] } };
      const holder = await store.tasks.findOne(others, { projection: { _id: 1 } });
      if (holder) facts.withheldBy.set(_id, holder._id);
    }
    return [
      task.fixId,
      task.fixes,
      facts.filesHeld.get(_id)?.by,
      facts.withheldBy.get(_id),
      ...task.blockedBy,
    ];
  }

  for (let [tasks, step] = [asked, 0]; tasks.length > 0; step++) {
    for (const task of tasks) facts.tasks.set(task._id, task);
    const related = new Set<string>();
    for (const task of tasks)
      for (const id of await lookInto(task)) if (id && !facts.tasks.has(id)) related.add(id);
    if (step === MOST_STEPS || related.size === 0) break;
    tasks = await store.tasks.find({ _id: { $in: [...related] } }, { projection: whyProjection }).toArray();
  }

  if (staffing?.freeSlots && [...facts.tasks.values()].some(({ ready }) => ready))
    facts.startable = new Set((await startableTasks(store, scope, staffing.freeSlots)).map(({ _id }) => _id));
  return facts;
}

async function readQueues(store: Store, projectId: string, reviewerNames: string[] = []) {
  const [records, submitted] = await Promise.all([
    store.queues.find({ projectId }).toArray(),
    readSubmitted(store, projectId, { fields: ['merge.detail', 'merge.redTip'] }),
  ]);
  const queued = submitted.filter(isQueued);
  const queues = new Map<string, QueueFacts>();
  for (const target of new Set([...records, ...queued.map(({ merge }) => merge)].map((it) => it.target))) {
    const record = records.find((it) => it.target === target);
    const own = queued.filter(({ merge }) => merge.target === target);
    const line = await lineOf(store, { projectId, target }, submitted);
    queues.set(target, {
      record,
      holds: holdsOf(target, record, own, {}),
      waits: explainWaits(line, { reviewerNames, gateSlots: 0 }),
    });
  }
  return queues;
}
