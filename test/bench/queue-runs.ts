import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../harness/programs';
import { addFileBranches } from '../harness/repository';
import type { Stack } from '../harness/stack';
import { check, median, time } from './measure';

const SLOTS = 4;

/** Branch names, of which `bad`, placed by the seed, fail the gate. */
export function branchNames(count: number, bad = 0, seed = 1) {
  const places = new Set<number>();
  for (let state = seed * 7919; places.size < bad;) {
    state = (state * 48_271) % 2_147_483_647;
    places.add(state % count);
  }
  return Array.from({ length: count }, (_, n) => `${places.has(n) ? 'bad' : 'good'}-${n}`);
}

const good = (names: string[]) => names.filter((name) => name.startsWith('good'));

/** A project's gate. `work` takes the time, and `check` then fails for a bad branch. */
export interface Workload {
  work: string;
  check?: string;
  files?: Record<string, string>;
  /** Where the branches add their files. */
  folder?: string;
}

export const checks = {
  silent: 'for file in bad-*; do [ ! -e "$file" ] || exit 1; done',
  first: 'for file in bad-*; do [ ! -e "$file" ] || { echo "FAIL $file"; exit 1; }; done',
  all: 'status=0; for file in bad-*; do [ ! -e "$file" ] || { echo "FAIL $file"; status=1; }; done; exit $status',
};

const gateOf = ({ work, check }: Workload) => (check ? `${work}; ${check}` : work);

/** From the submission to the last verdict, in a new project, so that the queue has learnt nothing. */
export async function throughSteward(stack: Stack, workload: Workload, names: string[]) {
  // The times of two files say when each gate's own work began and ended.
  const timed = `mark=$(mktemp "$SCRATCH/gate-XXXXXX"); ${workload.work}; : > "$mark.end"`;
  const test = gateOf(workload.check ? { ...workload, work: timed } : workload);
  const project = await stack.project({ test, slots: SLOTS, files: workload.files });
  await addFileBranches(project.origin, 'main', names, workload.folder);

  const startedAt = Date.now();
  const ms = await time(async () => {
    const tasks = await project.steward.submitBranches(names);
    await project.steward.waitForVerdicts(tasks.map(({ id }) => id));
  });

  await project.settle();
  await project.branchesBecome([...names.filter((name) => name.startsWith('bad')).sort(), 'main']);
  check(
    (await project.subjects()).slice(1).sort().join() === good(names).sort().join(),
    'not exactly the good branches landed',
  );
  check(
    (await project.steward.listTasks()).filter(({ mergeStatus }) => mergeStatus === 'test_failed').length ===
      names.length - good(names).length,
    'not exactly the bad branches were ejected',
  );
  check((await project.untestedTips()).length === 0, 'an untested tree landed');
  const gates = await project.steward.listGates();
  const landed = (await project.steward.listTasks()).filter(({ mergeStatus }) => mergeStatus === 'merged');
  return {
    ms,
    outsideGateMs: ms - (await timeInGates(project.scratch)),
    gateRuns: gates.filter(({ probeOf }) => !probeOf).length,
    probes: gates.filter(({ probeOf }) => probeOf).length,
    waitMs: median(landed.map(({ closedAt }) => closedAt!.getTime() - startedAt)),
  };
}

/** For how long at least one gate that ran to its end was at work. */
async function timeInGates(scratch: string) {
  const at = async (file: string) => (await stat(join(scratch, file))).mtimeMs;
  const ends = (await readdir(scratch)).filter((file) => file.endsWith('.end'));
  const spans = await Promise.all(
    ends.map(async (file) => ({ from: await at(file.slice(0, -4)), to: await at(file) })),
  );
  let [total, reached] = [0, 0];
  for (const { from, to } of spans.sort((a, b) => a.from - b.from)) {
    total += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return total;
}

/** The baseline: merge, test and push one branch after another. A failure is tried again `retries` times. */
export async function throughLoop(stack: Stack, workload: Workload, names: string[], retries = 0) {
  const { origin, clone, subjects } = await stack.project({ files: workload.files });
  await addFileBranches(origin, 'main', names, workload.folder);
  const waits: number[] = [];
  let gateRuns = 0;

  const startedAt = performance.now();
  await clone.git('fetch', '--quiet');
  for (const name of names) {
    await clone.git('merge', '--quiet', '--squash', `origin/${name}`);
    await clone.git('commit', '--quiet', '--message', name);
    let hasPassed = false;
    for (let tries = 0; tries <= retries && !hasPassed; tries++, gateRuns++)
      hasPassed = (await run('sh', ['-c', gateOf(workload)], { cwd: clone.dir })).status === 0;
    await (hasPassed
      ? clone.git('push', '--quiet', 'origin', 'main')
      : clone.git('reset', '--quiet', '--hard', 'HEAD^'));
    if (hasPassed) waits.push(performance.now() - startedAt);
  }
  const ms = performance.now() - startedAt;

  check((await subjects()).length === good(names).length + 1, 'the loop did not land the good branches');
  return { ms, gateRuns, waitMs: median(waits) };
}
