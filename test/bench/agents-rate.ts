import { setTimeout as sleep } from 'node:timers/promises';
import { RELEASE, releaseDist } from '../harness/release';
import { startStack } from '../harness/stack';
import { check, ratio, type Row } from './measure';
import { likeTitles, titles } from './titles';
import { watchCores } from './usage';
import { outsideAgents, workCycle } from './work-cycle';

const AGENTS = 1000;
/** Enough to keep the cores busy, and few enough that every step of the cycle counts alike in a short run. */
const AT_ONCE = 60;
const WARM_UP_MS = 10_000;
const MEASURED_MS = 20_000;
const SUBJECTS = 20_000;

/** Agents take turns at the work cycle with no pause, in a project that has an open task for each of them. */
async function highestRate(subjects: string[], dist?: string) {
  const stack = await startStack({ dist, localModel: !dist });
  try {
    const { steward } = await stack.project();
    const waiting = await outsideAgents(stack, AGENTS, 'rate');
    const open = waiting.map(({ folder }, n) => ({ title: subjects[n], files: [`${folder}/open.ts`] }));
    await steward.importTasks(open.map((task) => JSON.stringify(task)).join('\n'));

    // Agents that have joined already, or the slower build would meet nothing but newcomers.
    for (let at = 0; at < AGENTS; at += AT_ONCE)
      await Promise.all(
        waiting.slice(at, at + AT_ONCE).map((it) => it.send('acs_set_presence', { agent_id: it.name })),
      );

    const errors: string[] = [];
    const over = new Error('the time is up');
    let [calls, next, isOver] = [0, AGENTS, false];
    const lanes = Array.from({ length: AT_ONCE }, async (_, lane) => {
      await sleep((lane / AT_ONCE) * (WARM_UP_MS / 2));
      while (!isOver) {
        const agent = waiting.shift()!;
        await workCycle(agent, subjects[next++ % subjects.length]!, async (tool, args) => {
          if (isOver) throw over;
          const result = await agent.send(tool, args);
          calls++;
          return result;
        }).catch((error) => error !== over && errors.push(String(error)));
        waiting.push(agent);
      }
    });
    await sleep(WARM_UP_MS);
    const [before, start, cores] = [calls, performance.now(), watchCores(stack)];
    await sleep(MEASURED_MS);
    const rate = (calls - before) / ((performance.now() - start) / 1000);
    const cost = cores((used) => `${((1000 * used) / rate).toFixed(1)} ms`);
    isOver = true;
    await Promise.all(lanes);
    for (const agent of waiting) agent.close();
    return { rate, cost, errors };
  } finally {
    await stack.stop();
  }
}

export async function* agentsRateSuite(): AsyncGenerator<Row> {
  const dist = await releaseDist();
  for (const [kind, subjects] of Object.entries({ unlike: titles(SUBJECTS), like: likeTitles(SUBJECTS) })) {
    const [release, today] = [await highestRate(subjects, dist), await highestRate(subjects)];
    check(release.rate > 0, `the release answered no call: ${release.errors[0]}`);
    const describe = ({ rate, errors }: typeof today) =>
      `${rate.toFixed(0)} calls a second; ${errors.length} errors ${errors[0] ?? ''}`.trim();
    yield {
      measure: `The highest rate of MCP calls, with ${kind} titles`,
      steward: describe(today),
      baseline: `${describe(release)} in ${RELEASE.version}`,
      result: ratio(today.rate, release.rate),
      target: {
        text: 'at least 2.5 ×, and no error',
        met: today.rate >= 2.5 * release.rate && today.errors.length === 0,
      },
    };
    yield { measure: 'CPU time for each call', steward: today.cost, baseline: release.cost, result: '' };
  }
}
