import { NotFoundError } from '@steward/api';
import { whenChanged } from '@steward/service';
import { wholeGates, type GateLogPiece, type GateRecord } from '../records';
import type { Store } from '../store';
import { noSuchTask } from '../tasks/task';

/** Returns whether the gate is still wanted. */
export async function appendLog(
  store: Store,
  cluster: string,
  { gateId, sequence, text }: GateLogPiece,
): Promise<boolean> {
  if (!(await isRunning(store, cluster, gateId))) return false;
  // The result's own write, which follows, is what reaches the disk with certainty.
  const writeConcern = { w: 1, journal: false };
  if (sequence === 0) await store.gateLogs.deleteMany({ gateId }, { writeConcern });
  if (text !== '') {
    await store.gateLogs.updateOne({ gateId, sequence }, { $set: { text } }, { upsert: true, writeConcern });
    store.activity.emit('write');
  }
  return true;
}

async function isRunning(store: Store, cluster: string, id: string): Promise<boolean> {
  return (
    (await store.gates.findOne({ cluster, _id: id, status: 'running' }, { projection: { _id: 1 } })) !== null
  );
}

export async function getGate(store: Store, cluster: string, id: string): Promise<GateRecord> {
  const gate = await store.gates.findOne({ cluster, _id: id });
  if (!gate) throw new NotFoundError(`no gate has the id "${id}"`, { field: 'id' });
  return gate;
}

async function gateIdFor(store: Store, cluster: string, id: string): Promise<string> {
  if (id.startsWith('g-')) return (await getGate(store, cluster, id))._id;
  const task = await store.tasks.findOne({ cluster, _id: id });
  if (!task) throw noSuchTask(id);
  const gateId =
    task.merge?.gateId ??
    (
      await store.gates.findOne(
        { projectId: task.projectId, taskIds: id, ...wholeGates },
        { sort: { rank: -1 } },
      )
    )?._id;
  if (!gateId) throw new NotFoundError(`no gate has run for ${id}`, { field: 'id' });
  return gateId;
}

export async function* readLog(
  store: Store,
  cluster: string,
  id: string,
  follow: boolean,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const gateId = await gateIdFor(store, cluster, id);
  let sequence = -1;
  for await (const _ of whenChanged(store.activity, signal)) {
    // Asked first, so that what is written just before the gate ends is still read.
    const more = follow && (await isRunning(store, cluster, gateId));
    for await (const piece of store.gateLogs
      .find({ gateId, sequence: { $gt: sequence } })
      .sort({ sequence: 1 })) {
      sequence = piece.sequence;
      yield piece.text;
    }
    if (!more) return;
  }
}

const LONGEST_LINE = 2000;

/** MongoDB counts each piece's lines, so that only the pieces which hold the wanted ones are read. */
export async function readLines(
  store: Store,
  cluster: string,
  { id, first, count }: { id: string; first: number; count: number },
) {
  const gateId = await gateIdFor(store, cluster, id);
  const pieces = await store.gateLogs
    .aggregate<{ sequence: number; parts: number; last: string }>([
      { $match: { gateId } },
      { $sort: { sequence: 1 } },
      { $project: { sequence: 1, lines: { $split: ['$text', '\n'] } } },
      {
        $project: {
          sequence: 1,
          parts: { $size: '$lines' },
          last: { $substrCP: [{ $last: '$lines' }, 0, 1] },
        },
      },
    ])
    .toArray();
  let line = 0;
  const spans = pieces.map(({ sequence, parts }) => ({ sequence, from: line, to: (line += parts - 1) }));
  const total = line + (pieces.at(-1)?.last ? 1 : 0);
  const wanted = spans.filter(({ from, to }) => count > 0 && to >= first && from < first + count);
  const texts = await store.gateLogs
    .find({ gateId, sequence: { $in: wanted.map(({ sequence }) => sequence) } }, { sort: { sequence: 1 } })
    .map(({ text }) => text)
    .toArray();
  const offset = wanted[0]?.from ?? 0;
  const lines =
    wanted.length > 0
      ? texts
          .join('')
          .split('\n')
          .slice(first - offset, Math.min(first + count, total) - offset)
      : [];
  return { gateId, total, lines: lines.map((text) => text.slice(0, LONGEST_LINE)) };
}
