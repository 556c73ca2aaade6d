import { run } from '../harness/programs';
import { startStack, type Stack } from '../harness/stack';
import { duration, median, ratio, time, type Row } from './measure';
import { branchNames, checks, throughLoop, throughSteward, type Workload } from './queue-runs';

const GATE_MS = 2000;
const sleep = `sleep ${GATE_MS / 1000}`;
const silent = { work: sleep, check: checks.silent };
const seeds = [1, 2, 3, 4, 5];

interface Result {
  ms: number;
  gateRuns: number;
  waitMs: number;
  probes?: number;
}

const withRuns = ({ ms, gateRuns, probes }: Result) =>
  `${duration(ms)}, ${gateRuns} gate run${gateRuns === 1 ? '' : 's'}${probes ? `, ${probes} probes` : ''}`;
const withWait = (result: Result) => `${withRuns(result)}; median wait ${duration(result.waitMs)}`;

/** The median of each figure. */
async function measure(stack: Stack, workload: Workload, queues: string[][]) {
  const results = [];
  for (const names of queues) {
    const result = await throughSteward(stack, workload, names);
    console.error(
      `  ${names.length} branches: ${withRuns(result)}, ${duration(result.outsideGateMs)} outside gates`,
    );
    results.push(result);
  }
  const of = (key: keyof (typeof results)[0]) => median(results.map((result) => result[key]));
  return {
    ms: of('ms'),
    outsideGateMs: of('outsideGateMs'),
    gateRuns: of('gateRuns'),
    probes: of('probes'),
    waitMs: of('waitMs'),
  };
}

function faster(measure: string, ours: Result, loop: Result, times: number, mostRuns?: number): Row {
  return {
    measure,
    steward: withWait(ours),
    baseline: withWait(loop),
    result: `${ratio(loop.ms, ours.ms)} faster`,
    target: {
      text: `at least ${times} ×${mostRuns ? `, in at most ${mostRuns} runs` : ''}`,
      met: loop.ms >= times * ours.ms && ours.gateRuns <= (mostRuns ?? Infinity),
    },
  };
}

function onStack(rows: (stack: Stack) => AsyncGenerator<Row>) {
  return async function* () {
    const stack = await startStack();
    try {
      await throughSteward(stack, { work: 'true', check: checks.first }, branchNames(10, 1));
      yield* rows(stack);
    } finally {
      await stack.stop();
    }
  };
}

export const goodChangesSuite = onStack(async function* (stack) {
  const one = await measure(
    stack,
    silent,
    seeds.map(() => branchNames(1)),
  );
  yield {
    measure: 'One branch',
    steward: withRuns(one),
    baseline: withRuns(await throughLoop(stack, silent, branchNames(1))),
    result: `${duration(one.outsideGateMs)} on top of its gate`,
    target: { text: 'at most 300 ms on top', met: one.outsideGateMs <= 300 },
  };

  const hundred = await measure(
    stack,
    silent,
    seeds.map(() => branchNames(100)),
  );
  const thousand = await measure(
    stack,
    silent,
    seeds.slice(0, 3).map(() => branchNames(1000)),
  );
  const [each, eachOfHundred] = [thousand.outsideGateMs / 1000, hundred.outsideGateMs / 100];
  yield {
    measure: '1,000 good branches',
    steward: `${withRuns(thousand)}; ${duration(each)} a branch outside the gate`,
    baseline: `${duration(eachOfHundred)} a branch with 100`,
    result: ratio(each, eachOfHundred),
    target: { text: 'within 1.5 ×', met: each <= 1.5 * eachOfHundred },
  };
  yield faster('100 good branches', hundred, await throughLoop(stack, silent, branchNames(100)), 65);
});

const fiveInFifty = seeds.map((seed) => branchNames(50, 5, seed));

export const badChangesSuite = onStack(async function* (stack) {
  const few = await measure(
    stack,
    silent,
    [0, 1, 2].map((bad) => [0, 1, 2].map((n) => `${n === bad ? 'bad' : 'good'}-${n}`)),
  );
  yield faster(
    '3 branches, 1 bad, against a loop that retries once',
    few,
    await throughLoop(stack, silent, branchNames(3, 1), 1),
    1,
  );

  const [first, all, quiet] = [
    await measure(stack, { work: sleep, check: checks.first }, fiveInFifty),
    await measure(stack, { work: sleep, check: checks.all }, fiveInFifty),
    await measure(stack, silent, fiveInFifty),
  ];
  const loop = await throughLoop(stack, silent, branchNames(50, 5));
  yield faster('50 branches, 5 bad, a silent gate', quiet, loop, 4.2, 40);
  yield faster('The same, and the gate prints the first file at fault', first, loop, 8);
  yield faster('The same, and it prints every file at fault', all, loop, 8);
});

/** The gate does a fixed amount of arithmetic, which takes one idle core as long as the other gate sleeps. */
export const busyGateSuite = onStack(async function* (stack) {
  const count = (to: number) => `awk 'BEGIN { for (i = 0; i < ${Math.round(to)}; i++) sum += i }'`;
  const sample = 2e7;
  const samples = [];
  for (const _ of seeds) samples.push(await time(() => run('sh', ['-c', count(sample)])));
  const work = count((sample * GATE_MS) / median(samples));

  const first = await measure(stack, { work, check: checks.first }, fiveInFifty.slice(0, 3));
  const all = await measure(stack, { work, check: checks.all }, fiveInFifty.slice(0, 3));
  const loop = await throughLoop(stack, { work, check: checks.first }, branchNames(50, 5));
  yield faster('50 branches, 5 bad, and the gate prints the first file at fault', first, loop, 5);
  yield faster('The same, and it prints every file at fault', all, loop, 5);
});

const header = "const { test } = require('node:test');\n";
const realSuite: Workload = {
  work: 'npm test',
  folder: 'plugins/',
  files: {
    'package.json': JSON.stringify({ private: true, scripts: { test: 'node --test' } }),
    'plugins/core': 'good\n',
    'test/slow.test.js': `${header}for (let n = 0; n < 20; n++) test('waits ' + n, () => new Promise((done) => setTimeout(done, 1000)));`,
    'test/quick.test.js': `${header}const fs = require('node:fs');
test('every plugin is sound', () => {
  const texts = fs.readdirSync('plugins').map((name) => fs.readFileSync('plugins/' + name, 'utf8'));
  require('node:assert').ok(!texts.some((text) => text.startsWith('bad')), 'a plugin is broken');
});`,
  },
};

export const realSuiteSuite = onStack(async function* (stack) {
  const ours = await measure(
    stack,
    realSuite,
    seeds.slice(0, 3).map((seed) => branchNames(30, 3, seed)),
  );
  const once = await throughLoop(stack, realSuite, branchNames(1));
  yield {
    measure: '30 branches, 3 bad',
    steward: withWait(ours),
    baseline: `${duration(once.ms)} for one branch in the loop`,
    result: `${ratio(ours.ms, once.ms)} the suite`,
    target: { text: 'at most 3.5 ×', met: ours.ms <= 3.5 * once.ms },
  };
});
