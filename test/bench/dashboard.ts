import { openDashboard, startBrowser } from '../harness/browser';
import { startStack } from '../harness/stack';
import { check, duration, inTurns, ratio, time, type Row } from './measure';

const ROUNDS = 7;

export async function* dashboardSuite(): AsyncGenerator<Row> {
  const [stack, browser] = await Promise.all([startStack(), startBrowser()]);

  async function dashboardOf(tasks: number, lines: number) {
    const project = await stack.project({ test: `seq ${lines}` });
    await project.steward.importTasks(
      Array.from({ length: tasks }, (_, index) => JSON.stringify({ title: `Chore ${index + 1}` })).join('\n'),
    );
    const { id } = await project.waitFor(await project.submit({ a: '' }), { resolution: 'merged' });
    const { page } = await openDashboard(browser, stack, project.name);
    // Playwright's own waiting backs off in steps, which would round the times up.
    const load = (path: string, text: string) =>
      time(async () => {
        await page.goto(`http://${stack.address}/projects/${project.name}/${path}`);
        const shown = await page.evaluate(`(async () => {
          while (performance.now() < 30000) {
            const texts = document.querySelector('main')?.innerText.split(/[\\n\\t]/);
            if (texts?.includes(${JSON.stringify(text)})) return true;
            await new Promise(requestAnimationFrame);
          }
        })()`);
        check(shown === true, `${path} never showed ${text}`);
      });
    return {
      board: () => load('tasks', 'Chore 1'),
      search: () => load(`tasks/list?q=chore+${tasks}`, `Chore ${tasks}`),
      log: () => load(`tasks/${id}?show=gate_log`, String(lines)),
      /** The longest time between two frames, while the log is scrolled from its top to its end. */
      scroll: () =>
        page.evaluate<number>(`(async () => {
          const log = document.querySelector('.log');
          let [longest, last] = [0, await new Promise(requestAnimationFrame)];
          for (let step = 0; step < 60; step++) {
            log.scrollTo(0, (log.scrollHeight * step) / 59);
            const now = await new Promise(requestAnimationFrame);
            [longest, last] = [Math.max(longest, now - last), now];
          }
          return longest;
        })()`),
    };
  }

  try {
    const [large, small] = [await dashboardOf(10_000, 100_000), await dashboardOf(100, 1000)];
    const measures = {
      board: 'Load the board',
      search: 'Load a search',
      log: "Load a gate's log",
      scroll: 'Longest frame in scrolling it',
    };
    for (const [name, measure] of Object.entries(measures)) {
      const [many = 0, few = 0] = await inTurns(ROUNDS, large[name], small[name]);
      yield {
        measure: `${measure}, 10,000 tasks and 100,000 lines`,
        steward: duration(many),
        baseline: `100 and 1,000: ${duration(few)}`,
        result: ratio(many, few),
        target: name === 'scroll' ? undefined : { text: 'at most 2 ×', met: many <= 2 * few },
      };
    }
  } finally {
    await browser.close();
    await stack.stop();
  }
}

export async function* reviewSuite(): AsyncGenerator<Row> {
  const [stack, browser] = await Promise.all([startStack(), startBrowser()]);

  /** The review page of a change that replaces half as many lines as this. */
  async function reviewOf(lines: number) {
    const source = (word: string) =>
      Array.from(
        { length: lines / 2 },
        (_, index) => `export const value${index} = ${word}(${index}, 'text');\n`,
      );
    const [before, after] = [source('compute'), source('derive')];
    const withContext = (all: string[]) =>
      all.map((line, index) => (index % 10 ? line : `// Part ${index}\n${line}`)).join('');
    const project = await stack.project({ files: { 'a.ts': withContext(before) }, autoMerge: false });
    const task = await project.submit({ 'a.ts': withContext(after) });
    await project.waitFor(task, { mergeStatus: 'awaiting_approval' });
    const { page } = await openDashboard(browser, stack, project.name);
    const load = () =>
      time(async () => {
        await page.goto(`http://${stack.address}/projects/${project.name}/tasks/${task.id}/review`);
        const shown = await page.evaluate(`(async () => {
          while (performance.now() < 30000) {
            if (document.querySelector('.diff-code-insert')) return true;
            await new Promise(requestAnimationFrame);
          }
        })()`);
        check(shown === true, 'the review never showed its diff');
      });
    return {
      load,
      /** The 95th percentile of the time between frames, at five lines a frame through lines not drawn before. */
      async scroll() {
        await load();
        return page.evaluate<number>(`(async () => {
          const times = [];
          for (let last = await new Promise(requestAnimationFrame); times.length < 100; ) {
            scrollBy(0, 100);
            const now = await new Promise(requestAnimationFrame);
            times.push(now - last);
            last = now;
          }
          return times.sort((a, b) => a - b)[94];
        })()`);
      },
    };
  }

  try {
    const reviews = [await reviewOf(5000), await reviewOf(500)] as const;
    for (const [name, measure] of [
      ['load', 'Load a review'],
      ['scroll', 'A frame in scrolling it (95th percentile)'],
    ] as const) {
      const [many = 0, few = 0] = await inTurns(
        ROUNDS,
        () => reviews[0][name](),
        () => reviews[1][name](),
      );
      yield {
        measure: `${measure}, 5,000 changed lines`,
        steward: duration(many),
        baseline: `500: ${duration(few)}`,
        result: ratio(many, few),
      };
    }
  } finally {
    await browser.close();
    await stack.stop();
  }
}
