import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { NotFoundError, present, UnavailableError } from '@steward/api';
import type { Forecast } from '@steward/api/internal/git/v1/conflict';
import type { TaskConflict } from '@steward/api/task/v1/task';
import { LRUCache } from 'lru-cache';
import type { Filter } from 'mongodb';
import { steward, type Context } from '../context';
import { queued } from '../queue/queue';
import { changeTask } from '../tasks/change';
import { workUnderWay, type TaskRecord } from '../tasks/task';
import { unwarned, warn, type Rival } from './warn';

/** With a snapshot every 30 seconds, an edit is looked at well within a minute. */
export const FORECAST_MS = 5000;
/** Work that has not changed is looked at again this often, since the target may have. */
const REPEAT_MS = 30_000;
const MOST_WORKS = 300;
const LISTED_CONFLICTS = 100;

const saved = { commit: { $exists: true } };
const shown = { 'claim.snapshot': { $exists: true } };
const active: Filter<TaskRecord> = { status: { $in: ['open', 'in_progress', 'review'] }, ...saved };
const fields = [
  'cluster',
  'projectId',
  'title',
  'status',
  'commit',
  'target',
  'fixes',
  'assignee',
  'claim.snapshot',
];
const projection = Object.fromEntries(
  [...fields, 'merge.status', 'merge.target', 'submitted.commit', 'conflictsWith', 'touched', 'warnedOf'].map(
    (name) => [name, 1],
  ),
);

/** Returns the sweep that keeps each task's `conflictsWith` and `touched` current, and warns of what is new. */
export function conflictSweep(context: Context): () => Promise<void> {
  const { store, peers, findProject, log } = context;
  const seen = new LRUCache<string, string>({ max: 10_000, ttl: REPEAT_MS });

  /** Where there is too much to compare, work in progress comes first, since its workers can still act. */
  async function readWorks(projectId: string): Promise<TaskRecord[]> {
    const works: TaskRecord[] = [];
    const states: Filter<TaskRecord>[] = [
      { status: 'in_progress', $or: [saved, shown] },
      { status: 'review', 'merge.status': { $in: queued }, ...saved },
      { status: 'open', ...saved },
    ];
    for (const state of states) {
      const [limit, hint] = [MOST_WORKS - works.length, state.status === 'open' ? 'saved' : 'listing'];
      if (limit > 0)
        works.push(
          ...(await store.tasks.find({ ...state, projectId }, { projection, limit, hint }).toArray()),
        );
    }
    if (works.length === MOST_WORKS) {
      const left = { ...active, projectId, _id: { $nin: works.map(({ _id }) => _id) } };
      await store.tasks.updateMany(
        { ...left, conflictsWith: { $exists: true } },
        { $unset: { conflictsWith: '' }, $inc: { revision: 1 } },
        { hint: 'saved' },
      );
    }
    // A task may have moved on between two of the reads.
    return [...new Map(works.map((task) => [task._id, task])).values()];
  }

  async function sweepProject(projectId: string): Promise<void> {
    const works = await readWorks(projectId);
    const state = JSON.stringify(
      works.map((task) => [task._id, task.status, task.target, workUnderWay(task)]),
    );
    const [first] = works;
    if (!first || seen.get(projectId) === state) return;
    const { cluster } = first;
    const project = await findProject(cluster, projectId);
    const targetOf = ({ merge, target }: TaskRecord) => merge?.target ?? target ?? project.target;

    for (const target of new Set(works.map(targetOf))) {
      const tasks = new Map(works.flatMap((task) => (targetOf(task) === target ? [[task._id, task]] : [])));
      const asked = [...tasks.values()].map((task) => ({
        taskId: task._id,
        commit: workUnderWay(task),
        earlier: task.submitted?.map(({ commit }) => commit),
      }));
      const { forecasts } = await peers(cluster)
        .conflicts.forecastConflicts({ projectId, target, works: asked }, { timeoutMs: 300_000 })
        .catch((error: unknown) => {
          if (!(error instanceof NotFoundError)) throw error;
          // Its target has been deleted.
          return { forecasts: asked.map(({ taskId }) => ({ taskId, paths: [], conflicts: [] })) };
        });
      for (const forecast of forecasts) await note(tasks, forecast);
    }
    seen.set(projectId, state);
  }

  async function note(tasks: Map<string, TaskRecord>, { taskId, paths, conflicts }: Forecast): Promise<void> {
    const read = present(tasks.get(taskId));
    const rivals = conflicts
      .slice(0, LISTED_CONFLICTS)
      .map(({ taskId: id, files }): Rival => ({ task: present(tasks.get(id)), files }))
      .sort((a, b) => a.task._id.localeCompare(b.task._id));
    const conflictsWith = rivals.map(({ task, files }): TaskConflict => ({ id: task._id, files }));
    const isCurrent =
      isDeepStrictEqual(read.conflictsWith ?? [], conflictsWith) && unwarned(read, rivals).length === 0;
    if (!isCurrent) {
      await changeTask(store, steward(read.cluster), taskId, async (task, change) => {
        if (!workUnderWay(task)) return;
        task.conflictsWith = conflictsWith;
        await warn(change, task, rivals);
      });
    }
    // Only dispatch reads these, so the task's revision stays.
    if (!isDeepStrictEqual(read.touched ?? [], paths))
      await store.tasks.updateOne({ _id: taskId, status: read.status }, { $set: { touched: paths } });
  }

  const running = new Set<string>();
  return async () => {
    const projects = await store.tasks.distinct('projectId', { $or: [active, shown] });
    const sweeps = projects
      .filter((projectId) => !running.has(projectId))
      .map(async (projectId) => {
        running.add(projectId);
        await sweepProject(projectId).catch((err: unknown) => {
          const level = err instanceof UnavailableError ? 'debug' : 'warn';
          log[level]({ err, projectId }, 'conflicts between tasks could not be looked for');
        });
        running.delete(projectId);
      });
    // One slow project must not delay the warnings of the others.
    await Promise.race([Promise.all(sweeps), sleep(FORECAST_MS, undefined, { ref: false })]);
  };
}
