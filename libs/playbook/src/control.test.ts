import { expect, test } from '@jest/globals';
import { checkCondition } from './conditions';
import { readPlaybook } from './read';

const HOUR = 3600_000;
const problemsOf = async (text) => (await readPlaybook(text)).problems;
const withCondition = (condition) =>
  `---\nsteps:\n  2: { if: '${condition}' }\n---\n1. Run: \`a\`\n2. Run: \`b\`\n`;

test('a playbook has conditions, waits and questions', async () => {
  const { steps, problems, warnings } = await readPlaybook(`---
exitCodes: [0, 1]
steps:
  2: { if: "steps[1].exitCode == 1" }    # CEL
---
1. Run: \`npm outdated\`
2. Run: \`npm update\`
3. Wait: 2h
4. Ask: Land these updates?
   Look at \`package.json\` first.
`);

  expect([...problems, ...warnings]).toEqual([]);
  expect(steps).toMatchObject([
    { kind: 'command', condition: undefined },
    { kind: 'command', condition: 'steps[1].exitCode == 1' },
    { kind: 'wait', title: 'Wait: 2h', waitMs: 2 * HOUR },
    { kind: 'ask', question: 'Land these updates?\nLook at `package.json` first.', exitCodes: [0] },
  ]);
});

test.each([
  ['1. Wait: `2h`', 2],
  ['1. wait:2h.', 2],
  ['1. **Wait:** 2 Hours', 2],
  ['1. **Wait**:\u00a01 hour 30 minutes', 1.5],
  ['1. **Let it settle.** Wait: 1h30m', 1.5],
  ['1. [ ] Wait: 2h', 2],
  ['# T\n## 1) Wait: 2h', 2],
  ['1. Wait: 1 week', 168],
  ['1. Wait: 7d', 168],
  ['# T\n## Let it settle\n\nWait: 2h\n', 2],
  ['# T\n## Wait: 2h', 2],
])('%j waits', async (text, hours) => {
  expect(await readPlaybook(text)).toMatchObject({ steps: [{ waitMs: hours * HOUR }], problems: [] });
});

test.each([
  '1. Run: `echo Done. Wait: 5s. Ask: why`',
  '1. Write this:\n   > Ask: why?',
  '1. Write this:\n   ```\n   Wait: 2h\n   ```',
  '1. Ask\\: why?',
  '1. Wait for the build, and then ask: is it green?',
  '1. Wait: until the site is up',
])('%j stops no run', async (text) => {
  expect(await readPlaybook(text)).toMatchObject({
    steps: [{ kind: expect.stringMatching(/command|instruction/) }],
    problems: [],
  });
});

test.each([
  ['1. Wait: 2', 1, 'takes a duration'],
  ['1. Wait: 1 2h', 1, 'takes a duration'],
  ['1. Wait:', 1, 'takes a duration'],
  ['1. Wait: 2 months', 1, 'takes a duration'],
  ['1. Wait: 366d', 1, 'at most 365d'],
  ['1. Wait: 2h\n   Then deploy.', 1, 'a step of its own'],
  ['1. Deploy to staging. Wait: 10m', 1, 'a step of its own'],
  ['1. Bump the version.\n   Ask: Land it?', 2, 'a step of its own'],
  ['1. Happy? Ask: Land it?', 1, 'a step of its own'],
  ['1. Run: `a`\n## Approval\nAsk: Land it?', 3, 'in no step'],
  ['1. Ask:', 1, 'needs a question'],
  ['1. Ask: Go?\n   Run: `deploy`', 1, 'a step of its own'],
  ['1. Ask: Go?\n   Wait: 2h', 2, 'a step of its own'],
  ['---\nsteps: { 1: { timeout: 1h } }\n---\n1. Ask: Go?', 2, 'steps.1.timeout does not apply'],
  [withCondition('steps[0].exitCode == 1'), 3, 'Steps count from 1'],
  [withCondition('steps[2].exitCode == 1'), 3, 'does not come before step 2'],
  [withCondition('steps[1].exitcode == 1'), 3, 'Did you mean "exitCode"?'],
  [withCondition('steps["1"].exitCode == 1'), 3, 'Write it like this: steps[1]'],
  [withCondition('steps[1].exitCode = 1'), 3, 'Did you mean: steps[1].exitCode == 1'],
  [withCondition('steps[1].exitCode == "1"'), 3, 'compares text with something else'],
  [withCondition('steps[1].output'), 3, 'must be true or false'],
  [withCondition(''), 3, 'Write CEL'],
])('%j is refused', async (text, line, message) => {
  expect(await problemsOf(text)).toEqual([{ line, message: expect.stringContaining(message) }]);
});

test.each([
  ['steps[1].exitCode == 1 && steps[1].output.contains("old")', true],
  ['steps[2].status == "completed"', false],
  ['steps[2].exitCode == 0', false],
  ['steps[2].exitCode > 0', { error: expect.stringContaining('overload') }],
])('%s is judged', (condition, verdict) => {
  const earlier = [
    { status: 'completed', exitCode: 1, output: '2 are old' },
    { status: 'skipped', output: '' },
  ];

  expect(checkCondition(condition, earlier)).toEqual(verdict);
});
