import { expect, test } from '@jest/globals';
import { until, useStack } from '../harness';
import { command, customSteward, on } from '../harness/runs';

const stack = useStack({ split: true });
const EVENTS = 1000;

test('1,000 events across two runners, one of them killed midway, make exactly 1,000 runs', async () => {
  // A thousand sandboxes would add minutes, and nothing to what this shows.
  const project = await stack.project({ sandbox: false });
  const { steward } = project;
  const step = command('echo "$STEWARD_EVENT_N $PWD" >> "$SCRATCH/ran"');
  await customSteward(project, 'c', [step], { triggers: [on('custom.tick')], maxConcurrentTasks: 8 });
  const numbers = Array.from({ length: EVENTS }, (_, n) => String(n));
  const emit = (some) =>
    Promise.all(some.map((n) => steward.emitEvent({ type: 'custom.tick', data: { n } })));
  const hasRunOn = async (runner) =>
    (await project.scratchLines('ran')).some((line) => line.includes(stack.dataDir(runner)));

  await emit(numbers.slice(0, 400));
  await until('both runners are at work', async () => (await hasRunOn('runner-1')) && hasRunOn('runner-2'));
  // It dies with events in hand, and with runs.
  await emit(numbers.slice(400, 500));
  await stack.processes['runner-1'].kill();
  await emit(numbers.slice(500));

  const hasEnded = async () =>
    (await steward.listRuns({ agent: 'c', statuses: ['queued', 'running'], limit: 1 })).length === 0;
  const ran = async () => new Set((await project.scratchLines('ran')).map((line) => line.split(' ')[0]));
  await until(
    'every event has been acted on',
    async () => (await ran()).size === EVENTS && hasEnded(),
    1_700_000,
  );
  const runs = await steward.listRuns({ agent: 'c' });
  expect(runs.map(({ trigger }) => trigger.data.n).sort()).toEqual([...numbers].sort());
  expect(runs.filter(({ status }) => status !== 'completed')).toEqual([]);
  // Only a step that was under way at the kill may have run twice.
  expect((await project.scratchLines('ran')).length).toBeLessThanOrEqual(EVENTS + 8);
}, 1_800_000);
