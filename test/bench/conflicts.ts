import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
// No public call runs the forecast alone.
/* eslint-disable @nx/enforce-module-boundaries */
import { conflictForecaster } from '../../services/git/src/conflicts/forecast';
import { createMirror } from '../../services/git/src/mirror/mirror';
/* eslint-enable @nx/enforce-module-boundaries */
import { startStack } from '../harness/stack';
import { until } from '../harness/until';
import { cpuMs, hasChildren } from './git';
import { check, duration, time, type Row } from './measure';

const WORKERS = 100;
const FILES = 2000;
/** How many of them push a snapshot between two forecasts, if all edit without pause. */
const CHANGED = Math.ceil(WORKERS / 6);

const text = (line = -1, edit = '') =>
  Array.from({ length: WORKERS * 4 }, (_, at) => `${at === line ? edit : `line ${at}`}\n`).join('');

/** The CPU time of a first forecast, and of the next. Each worker edits its own line of the files that `pathsOf` gives. */
async function forecasts(pathsOf: (worker: number) => string[]) {
  const folder = await mkdtemp(join(tmpdir(), 'steward-bench-'));
  try {
    const mirror = await createMirror(folder);
    const file = (path: string, content: string) =>
      `M 644 inline ${path}\ndata ${content.length}\n${content}\n`;
    async function commit(edits: string[], from = '') {
      const input = edits.map(
        (files, n) =>
          `reset refs/heads/w\ncommit refs/heads/w\nmark :${n + 1}\ncommitter A <a@example.com> 1 +0000\ndata 0\n${from && `from ${from}\n`}${files}\nget-mark :${n + 1}\n`,
      );
      const { stdout } = await mirror.git(['fast-import', '--quiet', '--force'], { input: input.join('') });
      return stdout.trim().split('\n');
    }
    const [base] = await commit([Array.from({ length: FILES }, (_, n) => file(pathOf(n), text())).join('')]);
    const tip = { commit: base, tree: (await mirror.git(['rev-parse', `${base}^{tree}`])).stdout.trim() };
    const snapshots = (count: number, round: number) =>
      commit(
        Array.from({ length: count }, (_, n) =>
          pathsOf(n)
            .map((path) => file(path, text(n * 4, `round ${round}`)))
            .concat(n < 2 ? file('contested', `worker ${n}`) : [])
            .join(''),
        ),
        base,
      );
    const forecast = conflictForecaster(mirror);
    async function cost(commits: string[]) {
      await until('the shells have ended', () => !hasChildren());
      const before = cpuMs();
      const found = await forecast(
        tip,
        commits.map((it, n) => ({ taskId: `t-${n}`, commit: it, earlier: [] })),
      );
      check(found.flatMap(({ conflicts }) => conflicts).length === 2, 'not just the one conflict was found');
      await until('the shells have ended', () => !hasChildren());
      return duration(cpuMs() - before);
    }
    const [first, next] = [await snapshots(WORKERS, 1), await snapshots(CHANGED, 2)];
    return { first: await cost(first), next: await cost([...next, ...first.slice(CHANGED)]) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const pathOf = (n: number) => `src/${n % 50}/${n}.ts`;

/** From two workers' edits, just after a snapshot, until both have their warning. */
async function timeToWarn() {
  const stack = await startStack();
  try {
    const project = await stack.project();
    const wait = 'until [ -e "$SCRATCH/go" ]; do sleep 1; done';
    const heed = 'until [ -s "$STEWARD_MESSAGES_FILE" ]; do sleep 1; done; echo >> "$SCRATCH/warned" yes';
    await project.worker(
      'w',
      `echo > "$STEWARD_TASK_ID"
      if [ "$STEWARD_TASK_TITLE" = Contest ]; then ${wait}; echo "$STEWARD_TASK_ID" > README.md; ${heed}; fi
      sleep 3600`,
      WORKERS,
    );
    const { steward } = project;
    const saved = async () => (await steward.listTasks()).filter(({ commit }) => commit).length;
    await steward.importTasks('{"title": "Add a file"}\n'.repeat(WORKERS - 2));
    await until('all have a snapshot', async () => (await saved()) === WORKERS - 2);
    await steward.importTasks('{"title": "Contest"}\n'.repeat(2));
    await until('the last two have a snapshot', async () => (await saved()) === WORKERS);
    return await time(async () => {
      await project.release('go');
      await until('both are warned', async () => (await project.scratchLines('warned')).length === 2);
    });
  } finally {
    await stack.stop();
  }
}

export async function* conflictsSuite(): AsyncGenerator<Row> {
  const loads: Record<string, (worker: number) => string[]> = {
    'each edits 10 files, and shares some with 8 others': (n) =>
      Array.from({ length: 10 }, (_, at) => pathOf((n * 2 + at) % (WORKERS * 2))),
    'all edit one file': () => [pathOf(0)],
  };
  for (const [load, pathsOf] of Object.entries(loads)) {
    const { first, next } = await forecasts(pathsOf);
    yield {
      measure: `CPU time of a forecast for ${WORKERS} workers after ${CHANGED} new snapshots: ${load}`,
      steward: next,
      baseline: `${first} with nothing remembered`,
      result: '',
    };
  }
  const ms = await timeToWarn();
  yield {
    measure: `From a conflicting edit to the warning, just after a snapshot, with ${WORKERS} workers`,
    steward: duration(ms),
    baseline: '',
    result: '',
    target: { text: 'at most 60 s', met: ms <= 60_000 },
  };
}
