import { present } from '@steward/api';
import type { ImportProgress } from '@steward/api/task/v1/task';
import { newId } from '@steward/service';
import type { Actor } from '../context';
import type { ImportRecord } from '../records';
import type { Store } from '../store';
import { newTask } from '../tasks/task';
import { lineGraph } from './cycles';
import { findHolders, findOutside, noteUnkeyed } from './keys';
import { plain } from './match';
import { parseImport, type ImportLine } from './parse';
import { promisedIds, storedKeys, storedLines, storedTitles } from './scratch';
import { faultAt } from './split';

const CYCLE_SHOWN = 20;

/**
 * The three passes over an import's file. Each holds one batch at a time, and calls `report` before it begins one.
 * Whatever is wrong with the file is found before the last, which alone writes tasks.
 */
export function passes(
  store: Store,
  record: ImportRecord,
  report: (progress: ImportProgress) => Promise<void>,
) {
  const { projectId } = record;
  const [stored, keys] = [storedLines(store, record), storedKeys(store, record)];
  const continues = new Set<string>();
  let total = 0;

  async function* batches(step: string): AsyncGenerator<ImportLine[]> {
    let done = 0;
    for await (const lines of stored.read()) {
      await report({ step, done, total });
      yield lines;
      done += lines.length;
    }
  }

  /** What the names in `after` stand for. Those of the file have a position. */
  async function blockersOf(lines: ImportLine[]) {
    const own = await keys.find([...new Set(lines.flatMap(({ after }) => after))]);
    const outside = await findOutside(store, projectId, lines, own);
    return lines.map(({ after }) =>
      after.map((name) => own.get(name) ?? { taskId: present(outside.get(name)), position: undefined }),
    );
  }

  return {
    /** Returns whether the file has keys, and whether it has dependencies. */
    async read(text: AsyncIterable<string> | Iterable<string>) {
      const has = { keys: false, dependencies: false };
      for await (const lines of parseImport(text)) {
        await report({ step: 'reading', done: total, total: 0 });
        const keyed = lines.flatMap(({ key, place }, index) =>
          key === undefined ? [] : { key, place, position: total + index, existing: false },
        );
        const ids = await freeIds(store, keyed.length);
        await keys.add(keyed.map((entry) => ({ ...entry, taskId: present(ids.pop()) })));
        await stored.add(lines);
        total += lines.length;
        has.keys ||= keyed.length > 0;
        has.dependencies ||= lines.some(({ after }) => after.length > 0);
      }
      return has;
    },

    /** Finds the tasks that keys stand for already. Returns the imports that made them. */
    async check(): Promise<string[]> {
      const graph = lineGraph();
      for await (const lines of batches('checking')) {
        const { holders, importIds } = await findHolders(store, projectId, lines);
        await keys.giveExisting(holders);
        for (const id of importIds) continues.add(id);
        for (const blockers of await blockersOf(lines))
          graph.add(blockers.flatMap(({ position }) => position ?? []));
      }
      const cycle = graph.findCycle();
      if (!cycle) return [...continues];
      const shown = await keys.at([...cycle.slice(0, -1).slice(0, CYCLE_SHOWN), ...cycle.slice(-1)]);
      const names = [...shown, present(shown[0])].map(({ key }) => key);
      if (shown.length < cycle.length) names.splice(-2, 0, '…');
      throw faultAt(present(shown.at(-1)).place, `after makes a cycle: ${names.join(' after ')}`);
    },

    /** Writes the new tasks, hidden. Yields for each batch the ids of its lines' existing tasks, or empty ones. */
    async *write(actor: Actor, hasKeys: boolean): AsyncGenerator<string[]> {
      const titles = storedTitles(store, record);
      const hasEarlier = await noteUnkeyed(store, projectId, [...continues], async (tasks) => {
        await report({ step: 'creating', done: 0, total });
        await titles.add(tasks);
      });
      for await (const lines of batches('creating')) {
        const own = await keys.find(lines.flatMap(({ key }) => key ?? []));
        const unkeyed = lines.filter(({ key }) => key === undefined).map(({ title }) => plain(title));
        const earlier = hasEarlier ? await titles.take(unkeyed) : [];
        const [fresh, blockers] = await Promise.all([freeIds(store, unkeyed.length), blockersOf(lines)]);
        const ids = lines.map(({ key }) => {
          if (key !== undefined) return present(own.get(key));
          const taskId = earlier.shift();
          return { taskId: taskId ?? present(fresh.pop()), existing: taskId !== undefined };
        });
        const tasks = lines.flatMap(({ place: _, key, ...fields }, index) => {
          const { taskId, existing } = present(ids[index]);
          if (existing) return [];
          const after = [...new Set(present(blockers[index]).map((blocker) => blocker.taskId))];
          return newTask({
            ...fields,
            _id: taskId,
            cluster: record.cluster,
            projectId,
            createdBy: actor.name,
            runId: actor.runId,
            after,
            blockedBy: after,
            importId: record._id,
            importKey: key,
            importTitle: hasKeys ? fields.title : undefined,
            staged: true,
          });
        });
        if (tasks.length > 0) await store.tasks.insertMany(tasks);
        yield ids.map(({ taskId, existing }) => (existing ? taskId : ''));
      }
    },
  };
}

// Among this many short ids, one that is taken is likely enough to plan for.
async function freeIds(store: Store, count: number): Promise<string[]> {
  const ids = new Set<string>();
  while (ids.size < count) {
    const fresh = Array.from({ length: count - ids.size }, () => newId('t'));
    const found = await Promise.all([
      store.tasks.distinct('_id', { _id: { $in: fresh } }),
      promisedIds(store, fresh),
    ]);
    const taken = new Set(found.flat());
    for (const id of fresh) if (!taken.has(id)) ids.add(id);
  }
  return [...ids];
}
