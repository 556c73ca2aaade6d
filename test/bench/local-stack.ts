import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { localModelEnv } from '../harness/local-model';
import { run, stewardBin } from '../harness/programs';
import { repository } from '../harness/repository';
import { startServers } from '../harness/servers';
import { until } from '../harness/until';
import { check, duration, inTurns, ratio, time, type Row } from './measure';

const SETTLE_MS = 20_000;

/** With their children, such as the embedding model's processes. */
async function residentMegabytes(pids: number[]) {
  const { stdout } = await run('ps', ['-A', '-o', 'pid=,ppid=,rss=']);
  return stdout
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number))
    .filter(([pid, parent]) => pids.includes(pid!) || pids.includes(parent!))
    .reduce((sum, [, , kilobytes]) => sum + kilobytes! / 1024, 0);
}

export async function* localStackSuite(): AsyncGenerator<Row> {
  const dir = await mkdtemp(join(tmpdir(), 'steward-bench-'));
  const model = await localModelEnv();
  async function steward(...args: string[]) {
    const { status, stdout, stderr } = await run(process.execPath, [stewardBin, ...args], {
      env: { ...process.env, ...model, STEWARD_HOME: join(dir, 'home') },
    });
    check(status === 0, stderr);
    return stdout;
  }
  const up = () => steward('up', '--detach', '--port', '0');

  async function wholeStack() {
    const ms = await time(up);
    await steward('down');
    return ms;
  }
  async function serversAlone() {
    const start = performance.now();
    const servers = await startServers(join(dir, 'servers'));
    const ms = performance.now() - start;
    await servers.stop();
    return ms;
  }

  try {
    await inTurns(1, wholeStack, serversAlone);
    const [ours, bare] = await inTurns(5, wholeStack, serversAlone);
    yield {
      measure: 'Warm `steward up`',
      steward: duration(ours),
      baseline: `${duration(bare)} for the three servers alone`,
      result: ratio(ours, bare),
      target: { text: 'about 5 s', met: ours <= 5500 },
    };

    await up();
    const options = ['--project', 'shop'];
    const shop = repository(join(dir, 'shop'));
    await shop.init();
    await shop.commit({ 'a.txt': '' });
    await steward('init', shop.dir, '--test', 'true');
    await steward('memory', 'save', '--kind', 'warning', '--title', 'Wash the car', ...options);
    await until('the model is in use', async () =>
      (await steward('memory', 'search', 'automobile', ...options)).includes('Wash the car'),
    );
    const servers = await startServers(join(dir, 'servers'));
    await sleep(SETTLE_MS);
    const all = await residentMegabytes(
      JSON.parse(await steward('status', '--json')).processes.map(({ pid }) => pid),
    );
    const alone = await residentMegabytes(Object.values(servers.pids));
    await servers.stop();
    yield {
      measure: 'Idle memory of the local stack, 20 s after it embedded a memory and a query',
      steward: `${all.toFixed(0)} MB`,
      baseline: `${alone.toFixed(0)} MB for the three servers alone`,
      result: ratio(all, alone),
      target: { text: 'under 1 GB', met: all < 1000 },
    };
  } finally {
    await steward('down');
    await rm(dir, { recursive: true, force: true });
  }
}
