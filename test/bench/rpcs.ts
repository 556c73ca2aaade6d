import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '@steward/process';
import { startStack } from '../harness/stack';
import { until } from '../harness/until';
import { check, time, type Row } from './measure';

const TASKS = 20;
/** Long enough for a landed task to close, and for the calls that follow from that. */
const AFTERMATH_MS = 500;

/** How many calls the services have answered, by method. */
async function readCalls(address: string) {
  const text = await (await fetch(`http://${address}/metrics`)).text();
  const calls = new Map<string, number>();
  for (const [, method, count] of text.matchAll(
    /^steward_rpc_seconds_count\{.*method="[\w.]+\.(\w+\/\w+)".*\} (\d+)/gm,
  ))
    calls.set(method!, (calls.get(method!) ?? 0) + Number(count));
  return calls;
}

export async function* rpcsSuite(): AsyncGenerator<Row> {
  const address = `127.0.0.1:${await freePort()}`;
  const stack = await startStack({ env: { STEWARD_METRICS_LISTEN: address } });
  try {
    const project = await stack.project();
    await project.worker('w', 'echo working; echo done > "$STEWARD_TASK_ID"');

    // It watches the origin, since asking Steward would add calls.
    async function land(tasks: number) {
      for (let landed = 0; landed < tasks; landed++) {
        const { id } = await project.steward.createTask({ title: 'Add a file' });
        await until(`${id} has landed`, async () => (await project.files()).includes(id));
        await sleep(AFTERMATH_MS);
      }
    }
    await land(1);
    const before = await readCalls(address);
    const busyMs = await time(() => land(TASKS));
    const busy = await readCalls(address);
    await sleep(busyMs);
    const idle = await readCalls(address);

    // The sweeps call at the same rate with or without tasks.
    const costs = [...idle].map(([method, last]) => {
      const [first, middle] = [before.get(method) ?? 0, busy.get(method) ?? 0];
      return { method, calls: (middle - first - (last - middle)) / TASKS };
    });
    const total = costs.reduce((sum, { calls }) => sum + calls, 0);
    check(costs.find(({ method }) => method.endsWith('/CreateTask'))?.calls === 1, 'calls were miscounted');
    yield {
      measure: 'RPCs for one task, from its creation to its landing',
      steward: total.toFixed(1),
      baseline: '',
      result: '',
      target: { text: 'at most 24', met: total <= 24 },
    };
    for (const { method, calls } of costs.sort((a, b) => b.calls - a.calls))
      if (calls >= 0.25) yield { measure: method, steward: calls.toFixed(1), baseline: '', result: '' };
  } finally {
    await stack.stop();
  }
}
