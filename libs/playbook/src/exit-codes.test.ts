import { expect, test } from '@jest/globals';
import { judgeExit } from './exit-codes';
import { readPlaybook } from './read';

async function judge(content, exitCode, output = '') {
  const { steps, problems } = await readPlaybook(content);
  expect(problems).toEqual([]);
  return judgeExit(content, steps[0], 0, { exitCode, output });
}

test.each(['npm outdated --json', 'pnpm -r outdated', 'yarn outdated > "$STEWARD_RUN_DIR/list"'])(
  '%s may have news for the next step, but may not fail',
  async (command) => {
    const content = `1. Run: \`${command}\`\n2. Update each.`;

    expect(await judge(content, 1, '{ "error": { "current": "1.0.0" } }')).toBeUndefined();
    expect(await judge(content, 1, 'npm error code ECONNREFUSED')).toContain('reports an error');
    expect(await judge(`---\nexitCodes: 0\n---\n${content}`, 1)).toContain('exitCodes: [0, 1]');
  },
);

test('any other command fails with the lines that accept its status', async () => {
  const steps = '1. Run: `npm audit`\n2. Mend each.';

  const added = /^---[^]*^---\n/m.exec(await judge(steps, 1))[0];
  expect(await judge(added + steps, 1)).toBeUndefined();

  const line = /^steps.*/m.exec(await judge(`---\ntags: a\n---\n${steps}`, 4))[0];
  expect(await judge(`---\ntags: a\n${line}\n---\n${steps}`, 4)).toBeUndefined();

  const withSteps = (more) => `---\nsteps:\n  2: { retries: 1 }\n${more}\n---\n${steps}`;
  const entry = /^ {2}1: .*/m.exec(await judge(withSteps(''), 1))[0];
  expect(await judge(withSteps(entry), 1)).toBeUndefined();
  expect(await judge(withSteps(entry), 2)).toContain('at line 4:\nexitCodes: [0, 1, 2]');
});

test.each([
  ['Run: `nope`', 127, /127\.$/],
  ['Run: `git log | head -1`', 141, /set \+o pipefail/],
  ['Run: `git push origin --delete agent/w/t-1`', 128, /git branch -D/],
  ['Run: `grep -r TODO .`\n   Run: `ls`', 1, /\|\| \[ \$\? = 1 \]$/],
])('%s is told what fits', async (step, exitCode, advice) => {
  expect(await judge(`1. ${step}`, exitCode)).toMatch(advice);
});

test.each([
  ['1. Run: `npm outdated`\n   Update each.', 2],
  ['1. Run: `npm outdated`\n\n   - Update each.', 3],
  ['## Look\n\n```bash run\nls\npwd\n```\n\nUpdate each.', 8],
])('an instruction in the step of a command is not dropped in silence: %j', async (content, line) => {
  expect((await readPlaybook(content)).warnings).toEqual([
    { line, message: expect.stringContaining('no agent is given this text') },
  ]);
});
