import type { Runner } from '@steward/api/internal/agent_registry/v1/run';
import type { RunnerRecord } from '../records';
import type { Store } from '../store';

/** A runner reports every 10 seconds. */
const ALIVE_MS = 35_000;

export async function reportRunner({ runners }: Store, cluster: string, runner: Runner, leaving: boolean) {
  const _id = `${cluster}/${runner.id}`;
  const record = { ...runner, cluster, expiresAt: new Date(Date.now() + ALIVE_MS) };
  await (leaving ? runners.deleteOne({ _id }) : runners.replaceOne({ _id }, record, { upsert: true }));
}

export function liveRunners({ runners }: Store, cluster: string): Promise<RunnerRecord[]> {
  return runners.find({ cluster, expiresAt: { $gt: new Date() } }).toArray();
}

/** Set if every runner is low on something, so that work would find none to take it. */
export async function commonShortage(store: Store, cluster: string): Promise<string | undefined> {
  const runners = await liveRunners(store, cluster);
  const [first] = runners;
  return first && runners.every(({ shortage }) => shortage)
    ? `${first.host} ${first.shortage ?? ''}`
    : undefined;
}
