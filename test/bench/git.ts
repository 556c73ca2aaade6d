import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { runTool } from '@steward/process';
import { until } from '../harness/until';
import { check, duration, inTurns, ratio, type Suite } from './measure';

const CALLS = 200;
const TICK_MS = 10;
/** A fork copies only what is outside V8's heap. The services of an idle `steward up` have about 60 MB there. */
const BALLAST_MB = 30;
const options = { env: { PATH: process.env.PATH } };

export const hasChildren = () => readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8') !== '';

/** Of this process and of the children that have ended. Linux only. */
export function cpuMs() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]!.split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

async function cpuPerCall(call: () => Promise<{ stdout: Buffer | string }>) {
  const before = cpuMs();
  for (let n = 0; n < CALLS; n++) check(String((await call()).stdout).startsWith('git version'), 'git ran');
  await until('the shells have ended', () => !hasChildren());
  return (cpuMs() - before) / CALLS;
}

/** Whether the shells that start git still pay for themselves. */
export const gitSuite: Suite = async function* () {
  for (const megabytes of [0, BALLAST_MB]) {
    const ballast = Buffer.alloc(megabytes * 2 ** 20, 1);
    const [pooled, direct] = await inTurns(
      3,
      () => cpuPerCall(() => runTool('git', ['version'], options)),
      () => cpuPerCall(() => promisify(execFile)('git', ['version'], options)),
    );
    check(ballast.at(-1) !== 0, 'the memory was held');
    yield {
      measure: `CPU time to run git from a process of ${Math.round(process.memoryUsage.rss() / 2 ** 20)} MB`,
      steward: duration(pooled!),
      baseline: `${duration(direct!)} with \`execFile\``,
      result: ratio(pooled!, direct!),
    };
  }
};
