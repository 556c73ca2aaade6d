import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import fc from 'fast-check';
import { until, type Stack } from '../harness';
import type { SmallDisk } from '../harness/small-disk';

export interface Fault {
  victim: string;
  kind: 'kill' | 'freeze' | 'fill' | 'terminate';
  /** Until it strikes, and then until it ends. */
  afterMs: number;
  forMs: number;
}

const services = ['gateway', 'task', 'agent-registry', 'lock', 'memory', 'git'];
const servers = ['mongodb', 'nats', 'temporal'];
const workflowTypes = ['session', 'gate', 'mergeQueue'];
const onlyKind: Record<string, Fault['kind']> = { disk: 'fill', workflows: 'terminate' };

/** Each round strikes every victim once. A round undoes the last one's choice of kill or freeze. */
export function planFaults(seed: number, rounds: number, runners: string[]): Fault[] {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 100 * rounds });
  const below = (limit: number) => Math.floor((numbers.pop()! / 10_000) * limit);
  const victims = [...services, ...servers, ...Object.keys(onlyKind), 'runner'].map((name) => ({
    name,
    first: below(2),
  }));
  return Array.from({ length: rounds }, (_, round) => {
    const turns = victims
      .map((victim) => ({ ...victim, place: below(1000) }))
      .sort((a, b) => a.place - b.place);
    // Runners hold the most that could be lost, so one is killed and one frozen in every round.
    const runner = turns.find(({ name }) => name === 'runner')!;
    turns.splice(below(turns.length), 0, { ...runner, first: runner.first + 1 });
    return turns.map(({ name, first }): Fault => {
      const kind = onlyKind[name] ?? ((first + round) % 2 === 0 ? 'kill' : 'freeze');
      // A runner is given up after 11 s, and must then wake to find its sessions gone.
      const forMs = kind === 'freeze' ? (name === 'runner' ? 13_000 : 2000) + below(7000) : below(2000);
      return {
        victim: name === 'runner' ? runners[below(runners.length)]! : name,
        kind,
        afterMs: 500 + below(1000),
        forMs,
      };
    });
  }).flat();
}

/** `disk` holds the data of MongoDB and NATS. */
export async function inject(stack: Stack, disk: SmallDisk, { victim, kind, afterMs, forMs }: Fault) {
  await sleep(afterMs);
  if (kind === 'terminate') return terminateWorkflows(stack);
  if (kind === 'fill') {
    await disk.fill();
    await until(
      'a server has run out of room',
      async () => !(await fetch(`http://${stack.address}/healthz`)).ok,
    );
    await sleep(forMs);
    await disk.free();
  } else {
    const pid = stack.processes[victim]?.pid ?? stack.servers.pids[victim];
    process.kill(pid, kind === 'kill' ? 'SIGKILL' : 'SIGSTOP');
    await sleep(forMs);
    if (kind === 'freeze') process.kill(pid, 'SIGCONT');
    // The servers' supervisor starts those again by itself.
    else await until(`${victim} has gone`, () => stack.processes[victim]?.running() !== true);
  }
  await stack.start();
}

/** One running workflow of each type, as a person might in Temporal's UI. */
async function terminateWorkflows({ servers }: Stack): Promise<void> {
  const connection = await Connection.connect({ address: servers.env.STEWARD_TEMPORAL_ADDRESS });
  const { workflow } = new Client({ connection });
  async function terminateOne(type: string) {
    const query = `ExecutionStatus = "Running" AND WorkflowType = "${type}"`;
    // One that has ended meanwhile throws, and the search begins again.
    for await (const { workflowId, runId } of workflow.list({ query }))
      return workflow.getHandle(workflowId, runId).terminate('the fault run');
    return undefined;
  }
  await Promise.all(
    workflowTypes.map((type) => until(`a ${type} workflow is terminated`, () => terminateOne(type))),
  ).finally(() => connection.close());
}
