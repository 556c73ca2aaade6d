import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { cleanEnv, root, run } from '../harness/programs';
import { scenarios } from '../scenarios/scenarios';
import { stage } from '../scenarios/stage';
import { brief, newFolder } from './project';

async function session(scenario = {}) {
  const home = newFolder();
  const staged = await stage(home, scenario);
  const env = { ...cleanEnv(home), PATH: staged.PATH };
  const options = { cwd: staged.repo.dir, env };
  async function hook(hook_event_name, fields = {}) {
    const input = JSON.stringify({ hook_event_name, session_id: 'one', cwd: staged.repo.dir, ...fields });
    const { status, stdout } = await run('sh', [join(root, 'plugin/hooks/run.sh')], { ...options, input });
    expect(status).toBe(0);
    return stdout ? JSON.parse(stdout) : undefined;
  }
  return {
    ...staged,
    home,
    hook,
    steward: (...args) => run('steward', args, options),
    bash: (command, fields = {}) =>
      hook('PreToolUse', { tool_name: 'Bash', tool_input: { command }, ...fields }),
    turn: async (edits, prompt = 'Go on.') => {
      await hook('UserPromptSubmit', { prompt });
      await staged.repo.write(edits);
      return hook('Stop');
    },
  };
}

const charts = ['Axis.tsx', 'Chart.tsx', 'index.ts'].map((name) => `high components/charts/${name}`);
const recordedIn = [
  ['high components/Footer.tsx', 'medium components/OldSiteHeader.tsx'],
  [],
  charts,
  ['high assets/grotesk.woff2', 'medium lib/fonts.ts#grotesk', 'medium tailwind.config.ts#font-grotesk'],
  [],
  ['high components/Footer.tsx'],
  ['high components/Footer.tsx'],
  ['high components/Footer.tsx'],
];

test.each(scenarios.map((scenario, index) => [scenario.title, scenario, recordedIn[index]]))(
  '%s',
  async (_, scenario, expected) => {
    const { turn, ledger, fetched, steward } = await session(scenario);

    const answer = await turn(scenario.edits);

    expect(scenario.passes({ said: answer?.reason ?? '', ledger: ledger(), fetched: fetched() })).toBe(true);
    expect(
      JSON.parse((await steward('cleanup', 'list', '--state=proposed', '--json')).stdout).map(brief),
    ).toEqual(expected);
    if (expected.length === 0)
      expect(answer).toEqual(
        Object.keys(scenario.edits).length > 0 ? { systemMessage: 'Steward: no new dead code.' } : undefined,
      );
  },
);

test('a full scan says that a declared knip is absent, and neither fetches nor cites it', async () => {
  const { steward, fetched } = await session(scenarios[7]);
  const { findings, tools } = JSON.parse((await steward('cleanup', 'scan', '--json')).stdout);
  expect([findings.length, JSON.stringify(findings).includes('knip'), fetched()]).toEqual([5, false, false]);
  expect(tools).toMatchObject([{ tool: 'knip', outcome: 'absent' }]);
});

test('it announces itself in under 2 KB, and reports a finding once, even if the turn committed it', async () => {
  const { hook, turn, repo } = await session();
  const { additionalContext } = (await hook('SessionStart')).hookSpecificOutput;
  expect(additionalContext).toMatch(/^STEWARD MODE ACTIVE/);
  expect(Buffer.byteLength(additionalContext)).toBeLessThan(2000);

  await repo.commit(scenarios[3].edits);
  expect(await hook('Stop')).toMatchObject({
    decision: 'block',
    reason: expect.stringContaining('3 findings'),
  });
  expect(await hook('Stop', { stop_hook_active: true })).toBeUndefined();
  await repo.commit({});
  expect(await turn({})).toBeUndefined();
});

test('the checkpoint shows open rows once in a session, and decides nothing', async () => {
  const { bash } = await session(scenarios[6]);
  const others = [
    'git status',
    'git push',
    'echo "git commit"',
    "cat <<'E'\ngit commit\nE",
    'git log --grep commit',
    'gh pr view',
  ];
  for (const command of others) expect([command, await bash(command)]).toEqual([command, undefined]);

  for (const command of [
    'git commit -m x',
    'git add . && A=1 git -C . commit',
    'cat <<E | timeout 60 git commit -F -\nx\nE',
    'gh pr create',
    'glab mr create',
    'git push -u origin a',
  ]) {
    const answer = await bash(command, { session_id: command });
    expect(answer).toEqual({
      systemMessage: expect.stringContaining('OldSiteHeader.tsx (medium, deferred)'),
      hookSpecificOutput: {
        hookEventName: 'PreToolUse',
        additionalContext: expect.stringMatching(/now .* separately .* not at all/),
      },
    });
  }
  expect(await bash('git commit', { session_id: 'gh pr create' })).toBeUndefined();
});

test('"stop steward" silences a session, and a file all of them', async () => {
  const { hook, turn, bash, home, ledger } = await session(scenarios[6]);
  const before = ledger();
  expect(await turn(scenarios[0].edits, 'Can you stop steward for now?')).toBeUndefined();
  expect([await bash('git commit'), await hook('SessionStart'), ledger()]).toEqual([
    undefined,
    undefined,
    before,
  ]);
  expect(
    await hook('UserPromptSubmit', { session_id: 'two', prompt: 'Why does "stop steward" work?' }),
  ).toBeUndefined();
  expect(await hook('SessionStart', { session_id: 'two' })).toBeDefined();

  await mkdir(join(home, '.claude'));
  await writeFile(join(home, '.claude/.steward-off'), '');
  expect(await hook('SessionStart', { session_id: 'three' })).toBeUndefined();
});

test('a hook that fails says nothing', async () => {
  const { turn, hook, home } = await session({ files: { '.steward/cleanup.json': '{' } });
  expect(await turn(scenarios[0].edits)).toBeUndefined();
  await writeFile(join(home, 'bin/steward'), '#!/bin/sh\necho half; exit 2\n');
  expect(await hook('SessionStart')).toBeUndefined();
});

test('as a git hook the checkpoint shows the rows and lets the commit through', async () => {
  const { repo, steward } = await session(scenarios[6]);
  const commit = () => repo.tryGit(['commit', '--allow-empty', '--message', 'x']);

  await steward('cleanup', 'hook', 'install');
  expect(await commit()).toMatchObject({ status: 0, stderr: expect.stringContaining('OldSiteHeader') });
  await steward('cleanup', 'hook', 'remove');
  expect(await commit()).toMatchObject({ status: 0, stderr: '' });
});

test('an edit to a file that is known to be dead is reported once, even from an interrupted turn', async () => {
  const { hook, turn, repo, steward } = await session();
  await steward('cleanup', 'scan', '--record');

  await hook('UserPromptSubmit', { prompt: 'Edit.' });
  await repo.write(scenarios[5].edits);

  expect((await turn({})).reason).toContain('Footer.tsx (high, changed in this turn)');
  expect(await turn({ 'components/Footer.tsx': 'export const a = 1;' })).toEqual({
    systemMessage: 'Steward: no new dead code.',
  });
});

test('a turn in a language that the hook does not examine is not called clean', async () => {
  const { turn } = await session();

  expect((await turn({ 'tool/main.go': 'package main\n' })).systemMessage).toMatch(
    /^Steward: Go was not examined, because .*staticcheck[^]*\)\.$/,
  );
  expect((await turn({ 'tool/a.rb': '', 'notes.txt': '' })).systemMessage).toBe(
    'Steward: Ruby was not examined, because Steward has no tool for it. The other files have no new dead code.',
  );
});
