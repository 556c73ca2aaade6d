import { setTimeout as sleep } from 'node:timers/promises';
import { startStack, type Stack } from '../harness/stack';
import { duration, median, ratio, type Row } from './measure';
import { likeTitles, titles } from './titles';
import { residentMb, watchCores } from './usage';
import { outsideAgents, workCycle } from './work-cycle';

const AGENTS = 1000;
const EVERY_MS = 5000;
const MINUTES = 6;

/** Each agent goes through the work cycle on a timetable, and one that is behind makes its next call at once. */
async function simulate(stack: Stack, count: number, forMs: number, titlesOf: typeof titles) {
  const agents = await outsideAgents(stack, count, String(count));
  const [latencies, errors, start] = [[] as number[], [] as string[], performance.now()];
  const cores = watchCores(stack);
  const subjects = titlesOf((count * forMs) / EVERY_MS);
  const over = new Error('the time is up');

  await Promise.all(
    agents.map(async (agent, index) => {
      let due = start + (index / count) * EVERY_MS;
      async function call(name: string, args: object) {
        await sleep(Math.max(0, due - performance.now()));
        if (performance.now() > start + forMs) throw over;
        const scheduled = due;
        due += EVERY_MS;
        const result = await agent.send(name, args);
        latencies.push(performance.now() - scheduled);
        return result;
      }
      // Agents are at different steps of the cycle at any one time.
      due += (index % 6) * EVERY_MS;
      while (Math.max(due, performance.now()) < start + forMs)
        await workCycle(agent, subjects.pop()!, call).catch(
          (error) => error !== over && errors.push(String(error)),
        );
      agent.close();
    }),
  );
  const slow = latencies.sort((a, b) => a - b)[Math.floor(latencies.length * 0.99)]!;
  const rate = latencies.length / ((performance.now() - start) / 1000);
  return { usual: median(latencies), slow, slowest: latencies.at(-1)!, rate, errors, cores: cores() };
}

export const agentsSuite = () => timetable(titles);
export const likeAgentsSuite = () => timetable(likeTitles);

async function* timetable(titlesOf: typeof titles): AsyncGenerator<Row> {
  const stack = await startStack({ localModel: true });
  const memory: number[] = [];
  let sampler;
  try {
    await stack.project();
    const few = await simulate(stack, 30, 30_000, titlesOf);
    const rowOf = (count: number, { usual, slow, slowest, rate, errors }: typeof few): Row => ({
      measure: `${count.toLocaleString('en')} MCP agents: a call, from when it was due`,
      steward:
        `${duration(usual)} (99%: ${duration(slow)}, slowest: ${duration(slowest)}); ${rate.toFixed(0)} calls a second; ${errors.length} errors ${errors[0] ?? ''}`.trim(),
      baseline: `${duration(few.usual)} with 30`,
      result: ratio(usual, few.usual),
      target: { text: 'no error, and none falls behind', met: errors.length === 0 && slow < EVERY_MS },
    });
    yield rowOf(150, await simulate(stack, 150, 90_000, titlesOf));

    sampler = setInterval(() => memory.push(residentMb(stack.processes.all!.pid)), 1000);
    const many = await simulate(stack, AGENTS, MINUTES * 60_000, titlesOf);
    yield rowOf(AGENTS, many);
    const [early, late] = [2, MINUTES - 1].map((minute) =>
      median(memory.slice(minute * 60, minute * 60 + 60)),
    );
    yield {
      measure: "The services' memory in the sixth minute",
      steward: `${late!.toFixed(0)} MB`,
      baseline: `${early!.toFixed(0)} MB in the third`,
      result: ratio(late!, early!),
      target: { text: 'at most 1.1 ×', met: late! <= 1.1 * early! },
    };
    yield { measure: 'Cores in use', steward: many.cores, baseline: '', result: '' };
  } finally {
    clearInterval(sampler);
    await stack.stop();
  }
}
