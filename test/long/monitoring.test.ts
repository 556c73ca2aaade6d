import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { freePort } from '@steward/process';
import { parse } from 'yaml';
import { root, until, useStack } from '../harness';
import { release, scripted } from '../harness/agents';
import { remoteWrite } from '../harness/remote-write';
import { sandpit } from '../harness/sandpit';
import { condaBin } from '../harness/tools';

const [metrics, prometheus] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
const stack = useStack({ env: { STEWARD_METRICS_LISTEN: metrics, STEWARD_RATE_LIMIT: '200' } });
const pit = await sandpit();
const alerts = join(root, 'helm/monitoring/alerts.yaml');
let bin: string;
beforeAll(async () => {
  bin = await condaBin('prometheus');
  const scrape_configs = [
    { job_name: 'steward', scrape_interval: '1s', static_configs: [{ targets: [metrics] }] },
  ];
  await writeFile(join(pit.dir, 'prometheus.yml'), JSON.stringify({ scrape_configs, rule_files: [alerts] }));
  pit.start('prometheus', join(bin, 'prometheus'), [`--web.listen-address=${prometheus}`]);
}, 900_000);
afterAll(() => pit.clear());

async function query(expression: string, server = prometheus, time = Date.now() / 1000): Promise<number[]> {
  const response = await fetch(
    `http://${server}/api/v1/query?time=${time}&query=${encodeURIComponent(expression)}`,
  );
  return JSON.parse(await response.text()).data.result.map(({ value }) => Number(value[1]));
}
const becomes = (expression: string, value: number) =>
  until(`${expression} is ${value}`, async () => (await query(expression)).join() === String(value));

test("Prometheus reads what happened, and has every series that the dashboard, the alerts and KEDA's query ask for", async () => {
  const project = await stack.project({ name: 'shop', test: 'test ! -e bad' });
  await project.waitFor(await project.submit({ bad: '' }), { mergeStatus: 'test_failed' });
  await project.steward.cancelTask((await project.steward.listTasks({ statuses: ['review'] }))[0]!.id);
  await project.steward.pauseQueue();
  const task = await project.steward.createTask({ title: 'Add a' });
  await becomes('steward_tasks_ready{steward_cluster="default", project="shop"}', 1);
  await project.steward.pauseProject();
  await becomes('steward_tasks_ready', 0);
  await project.steward.resumeProject();
  await scripted(project, { name: 'w' }, [
    { do: [{ run: 'touch a' }, { usage: { costUsd: 0.25 } }, release('w')] },
  ]);
  await becomes('steward_queue_depth{project="shop", status="pending"}', 1);
  await project.steward.resumeQueue();
  await project.waitFor(task, { resolution: 'merged' });
  await until('a call is over the limit', async () =>
    (
      await Promise.all(
        Array.from({ length: 200 }, () => fetch(`http://${stack.address}/none`, { method: 'HEAD' })),
      )
    ).some(({ status }) => status === 429),
  );

  await becomes('steward_time_to_land_seconds_count{project="shop"}', 1);
  await becomes('sum(steward_queue_depth) + sum(steward_tasks_ready)', 0);
  await becomes('steward_dispatch_delay_seconds_count', 1);
  await becomes('steward_cost_usd_total{agent="w"}', 0.25);
  await becomes('count(steward_gate_seconds_count{result=~"passed|failed"})', 2);
  const dashboard = await readFile(join(root, 'helm/monitoring/dashboard.json'), 'utf8');
  for (const { expr } of JSON.parse(dashboard).panels.flatMap(({ targets }) => targets)) {
    const expression = expr.replaceAll('$project', 'shop').replaceAll('$__rate_interval', '5m');
    await until(`${expression} has data`, async () => (await query(expression)).length > 0);
  }
  const others =
    (await readFile(alerts, 'utf8')) +
    (await readFile(join(root, 'helm/templates/autoscaling.yaml'), 'utf8'));
  for (const name of new Set(others.match(/\bsteward_(?!cluster|task\b)\w+/g)))
    expect([name, await query(name)]).not.toEqual([name, []]);
});

test('the outbox lags while NATS is frozen, and catches up', async () => {
  const { steward } = await stack.project();
  process.kill(stack.servers.pids.nats!, 'SIGSTOP');
  try {
    await steward.createTask({ title: 'Unannounced' });
    await becomes('steward_outbox_lag_seconds{database="steward_task"} > bool 2', 1);
  } finally {
    process.kill(stack.servers.pids.nats!, 'SIGCONT');
  }
  await becomes('steward_outbox_lag_seconds{database="steward_task"}', 0);
});

test("each alert's condition holds in its own trouble, and none on a healthy stack", async () => {
  const rising = (step: number) => (minute: number) => step * minute;
  const healthy = {
    up: () => 1,
    steward_runner_work: () => 0,
    'steward_outbox_lag_seconds database steward_task': () => 1,
    'steward_rpc_seconds_count code OK': rising(100),
    'steward_rpc_seconds_count code INTERNAL': rising(1),
    'steward_queue_oldest_seconds status awaiting_approval': () => 90_000,
    'steward_gate_seconds_count result failed': rising(1),
    'steward_gate_seconds_count result passed': rising(1),
    steward_tasks_ready: () => 5,
    steward_dispatch_delay_seconds_count: rising(1),
    steward_cost_usd_total: rising(1),
  };
  const troubles = {
    StewardServiceDown: { up: () => 0 },
    StewardIsAbsent: { 'steward_outbox_lag_seconds database steward_task': undefined },
    StewardHasNoRunner: { steward_runner_work: undefined },
    StewardOutboxLags: { 'steward_outbox_lag_seconds database steward_task': rising(60) },
    StewardCallsFail: { 'steward_rpc_seconds_count code INTERNAL': rising(20) },
    StewardQueueStalls: { 'steward_queue_oldest_seconds status pending': () => 8000 },
    StewardGatesFail: { 'steward_gate_seconds_count result passed': () => 3 },
    StewardTasksDoNotStart: { steward_dispatch_delay_seconds_count: () => 3 },
    StewardSpendsFast: { steward_cost_usd_total: rising(2) },
  };
  const { rules } = parse(await readFile(alerts, 'utf8')).groups[0];
  expect(rules.map(({ alert }) => alert)).toEqual(Object.keys(troubles));

  // Each case is a past hour of its own, in a Prometheus that holds nothing later.
  const past = `127.0.0.1:${await freePort()}`;
  await writeFile(join(pit.dir, 'past.yml'), '{}');
  const flags = ['--config.file=past.yml', '--storage.tsdb.path=past', '--web.enable-remote-write-receiver'];
  pit.start('past', join(bin, 'prometheus'), [`--web.listen-address=${past}`, ...flags]);
  await until('it is ready', async () => (await fetch(`http://${past}/-/ready`)).ok);
  let start = Math.floor(Date.now() / 1000) - 24 * 3600;
  for (const [expected, trouble] of [['', {}] as const, ...Object.entries(troubles)]) {
    start += 2 * 3600;
    const series = Object.entries({ ...healthy, ...trouble }).flatMap(([words, valueAt]) => {
      const [name = '', label = 'kind', value = 'any'] = words.split(' ');
      const samples = Array.from({ length: 61 }, (_, minute) => ({
        seconds: start + 60 * minute,
        value: valueAt?.(minute) ?? 0,
      }));
      return valueAt ? { labels: { __name__: name, job: 'steward', [label]: value }, samples } : [];
    });
    await remoteWrite(past, series);

    const holding: string[] = [];
    for (const { alert, expr } of rules)
      if ((await query(expr, past, start + 3600)).length > 0) holding.push(alert);
    expect(holding.join()).toBe(expected);
  }
});
