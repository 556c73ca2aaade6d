import { afterAll, afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  checkProgram,
  findProviders,
  openConversation,
  type Entry,
  type PermissionRequest,
  type Usage,
} from '@steward/agent-client';
import { run } from '../harness/programs';
import { until } from '../harness/until';
import { startEchoServer } from './echo-server';
import {
  agentEnvironment,
  claudeSubscription,
  dummyKey,
  otherModel,
  realProviders,
  startModel,
  tokensPerReply,
} from './index';

// The library passes on the login and settings of the process that calls it, which here is the developer's.
const { PATH, STEWARD_TEST_AGENTS_BIN } = process.env;
for (const name of Object.keys(process.env)) Reflect.deleteProperty(process.env, name);
Object.assign(process.env, { PATH, STEWARD_TEST_AGENTS_BIN });

const mcp = await startEchoServer();
const slowMcp = await startEchoServer({ answersAfterMs: 800 });
afterAll(mcp.stop);
afterAll(slowMcp.stop);

let dir: string, cwd: string, env: Record<string, string>, model: Awaited<ReturnType<typeof startModel>>;
const conversations: { close(): Promise<void> }[] = [];
const git = async (...args: string[]) => (await run('git', args, { cwd: dir, env })).stdout.trim();
const agentProcess = () => ({ cwd, env, recordsDir: join(dir, 'records') });
/** Every process that an agent starts inherits its home. */
const processes = async () =>
  (await run('ps', ['axeww', '-o', 'args='])).stdout
    .split('\n')
    .filter((line) => line.includes(`HOME=${env.HOME}`));
const isSleeping = async () => (await processes()).some((line) => line.startsWith('sleep 600'));

beforeEach(async () => {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-agents-')));
  cwd = join(dir, 'worktree');
  model = await startModel();
  env = agentEnvironment(join(dir, 'home'), model.url);
  writeFileSync(join(dir, 'home', '.gitconfig'), '[user]\nname = Agent\nemail = agent@example.com\n');
  await git('init', 'clone');
  await git('-C', 'clone', 'commit', '--allow-empty', '-m', 'Start');
  await git('-C', 'clone', 'worktree', 'add', cwd);
});

afterEach(async () => {
  await Promise.all(conversations.splice(0).map((each) => each.close()));
  const left = await processes();
  await model.stop();
  rmSync(dir, { recursive: true });
  expect(left).toEqual([]);
});

async function open(program, options = {}) {
  const entries: Entry[] = [];
  const asked: PermissionRequest[] = [];
  const spent: Usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  const opening = await openConversation({
    program,
    process: agentProcess(),
    writableDirs: [join(dir, 'clone/.git'), join(dir, 'clone/.git/worktrees/worktree')],
    systemPrompt: 'Sign your work as Quill.',
    mcp,
    secrets: [],
    signal: new AbortController().signal,
    onEntry: (entry) => entries.push(entry),
    onUsage: (usage) => Object.keys(spent).forEach((field) => (spent[field] += usage[field])),
    decide(request) {
      asked.push(request);
      return Promise.resolve(![request.command, ...request.paths].join().includes('forbidden'));
    },
    ...options,
  });
  if (opening.outcome !== 'opened') throw new Error(opening.message);
  conversations.push(opening.conversation);
  return { conversation: opening.conversation, entries, asked, spent };
}

const tokensOf = (replies: number) => ({
  inputTokens: replies * tokensPerReply.input,
  outputTokens: replies * tokensPerReply.output,
});
const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000);

describe.each(realProviders)('%s', (provider) => {
  test('asks, edits, commits and calls a tool, and carries on after a refusal', async () => {
    const commit = 'git add a.txt && git commit -qm "Add a" && echo committed';
    model.rules = [
      {
        when: 'Add a file',
        do: [
          { say: `Starting with ${dummyKey}.` },
          { edit: 'a.txt', text: 'hello\n' },
          { run: commit },
          { tool: 'echo', args: { word: 'done' } },
          { say: 'Finished.' },
        ],
      },
      { when: 'Run it', do: [{ run: 'touch forbidden' }, { say: 'I may not.' }] },
      { when: 'Write it', do: [{ edit: 'forbidden', text: 'no' }, { say: 'I may not.' }] },
    ];
    const { conversation, entries, asked } = await open({ provider });

    expect(await conversation.send('Add a file')).toEqual({
      outcome: 'ended',
      stopReason: 'end_turn',
      text: 'Finished.',
    });

    expect(await git('-C', cwd, 'show', 'HEAD:a.txt')).toBe('hello');
    expect(asked).toMatchObject([
      { kind: 'edit', paths: [join(cwd, 'a.txt')], isStewardTool: false, beyondSandbox: false },
      { kind: 'execute', command: commit, isStewardTool: false, beyondSandbox: provider === 'codex' },
      { kind: 'other', isStewardTool: true, beyondSandbox: false },
    ]);
    expect(entries.filter(({ kind }) => kind !== 'notice')).toMatchObject([
      { kind: 'agent', text: 'Starting with ***.' },
      { kind: 'tool' },
      { kind: 'tool_result' },
      { kind: 'tool', text: `$ ${commit}` },
      { kind: 'tool_result', text: 'committed' },
      { kind: 'tool', text: expect.stringContaining('echo') },
      { kind: 'tool_result', text: expect.stringContaining('echo of done') },
      { kind: 'agent', text: 'Finished.' },
    ]);
    for (const prompt of ['Run it', 'Write it'])
      expect(await conversation.send(prompt)).toMatchObject({ stopReason: 'end_turn', text: 'I may not.' });
    expect(asked).toHaveLength(5);
    expect(existsSync(join(cwd, 'forbidden'))).toBe(false);
  });

  test('waits for slow tools, keeps its model, prompt and history in a new process, and counts usage once', async () => {
    model.rules = [{ when: /Look (first|again)/, do: [{ run: 'ls' }, { say: 'Seen.' }] }];
    const program = { provider, model: otherModel[provider].given };
    const first = await open(program, { mcp: slowMcp, resume: '01a2acb8-7119-70b0-829c-1a0fae955e22' });
    await first.conversation.send('Look first');
    await first.conversation.close();

    const second = await open(program, { mcp: slowMcp, resume: first.conversation.id });
    expect(second.entries).toEqual([]);
    await second.conversation.send('Look again');

    expect([first.conversation.resumed, second.conversation.resumed]).toEqual([false, true]);
    // Claude Code also counts its request for a title.
    const possible = provider === 'claude-code' ? [tokensOf(2), tokensOf(3)] : [tokensOf(2)];
    for (const { costUsd, ...tokens } of [first.spent, second.spent]) {
      expect(possible).toContainEqual(tokens);
      expect(costUsd > 0).toBe(provider !== 'codex');
      expect(costUsd / tokens.inputTokens).toBeCloseTo(first.spent.costUsd / first.spent.inputTokens, 12);
    }
    expect(second.entries.filter(({ kind }) => kind === 'agent')).toEqual([{ kind: 'agent', text: 'Seen.' }]);
    expect(model.requests).toHaveLength(4);
    for (const request of model.requests) {
      expect(request.model).toMatch(otherModel[provider].requested);
      expect(request.text.match(/as Quill/g)).toHaveLength(1);
      expect(request.system.includes('as Quill')).toBe(provider !== 'opencode');
      expect(request.system.length).toBeGreaterThan(1000);
      expect(request.text).toContain('Look first');
      // With this model, Codex hides them behind a search.
      expect(request.tools.some(({ name }) => name.endsWith('echo'))).toBe(provider !== 'codex');
    }
  });

  test('an interruption ends a command, and later turns tell a limit from a failure and from mere words', async () => {
    const reset = inHours(50);
    const words = "You've hit your usage limit. 429 rate limit. Invalid API key";
    model.rules = [
      { when: 'Take a nap', do: [{ run: 'sh -c "sleep 600"' }] },
      {
        when: 'Wake up',
        do: [{ tool: 'echo', args: { word: 'awake' } }, ({ results }) => ({ say: results.join() })],
      },
      { when: 'Case late', do: [{ usageLimitUntil: reset }] },
      { when: 'Case words', do: [{ run: `echo "${words}" >&2` }, { say: words }] },
      { when: 'Case broken', do: [{ refuse: 'request' }] },
    ];
    Object.assign(env, claudeSubscription);
    const { conversation } = await open({ provider }, { cancelTimeoutMs: 30_000 });
    const turn = conversation.send('Take a nap');
    await until('it sleeps', isSleeping);

    await conversation.interrupt();

    expect(await turn).toEqual({ outcome: 'interrupted' });
    await until('the command has ended', async () => !(await isSleeping()), 10_000);
    expect(await conversation.send('Wake up')).toMatchObject({
      text: expect.stringContaining('echo of awake'),
    });

    const limit = (await conversation.send('Case late')) as { resetsAt: Date };
    expect(limit).toEqual({
      outcome: 'usage-limit',
      message: expect.stringMatching(/limit: ./),
      resetsAt: expect.any(Date),
    });
    expect(Math.abs(limit.resetsAt.getTime() - reset.getTime())).toBeLessThan(120_000);
    expect(await conversation.send('Case words')).toMatchObject({ outcome: 'ended', text: words });
    expect(await conversation.send('Case broken')).toEqual({
      outcome: 'failed',
      message: expect.stringContaining('malformed'),
    });
  });

  test('a check goes through the executable, finds a wrong model, and asks the model nothing', async () => {
    const own = {
      'claude-code': 'env -u CLAUDE_CODE_EXECUTABLE claude-agent-acp --cli',
      codex: 'env -u CODEX_PATH codex-acp cli',
      opencode: 'opencode',
    };
    const executable = join(dir, 'second account');
    writeFileSync(executable, `#!/bin/sh\ntouch "${dir}/used"\nexec ${own[provider]} "$@"\n`, {
      mode: 0o755,
    });

    expect(findProviders(env.PATH!)).toContainEqual(
      expect.objectContaining({ provider, state: 'installed' }),
    );
    expect(await checkProgram({ provider, executable }, agentProcess())).toBeUndefined();
    expect(await checkProgram({ provider, model: 'nonesuch' }, agentProcess())).toEqual({
      outcome: 'bad-model',
      message: expect.stringContaining(otherModel[provider].given),
    });
    expect(existsSync(join(dir, 'used'))).toBe(true);
    expect(model.requests).toEqual([]);
  });
});

test("a check takes a subscription for Claude Code's login", async () => {
  Object.assign(env, claudeSubscription);
  expect(await checkProgram({ provider: 'claude-code' }, agentProcess())).toBeUndefined();
});

test('a check finds that Codex has no login, and takes a key for one', async () => {
  const config = join(dir, 'home/.codex/config.toml');
  writeFileSync(config, readFileSync(config, 'utf8').replace(/^env_key.*/m, 'requires_openai_auth = true'));
  delete env.OPENAI_API_KEY;
  expect(await checkProgram({ provider: 'codex' }, agentProcess())).toMatchObject({
    outcome: 'not-logged-in',
  });
  env.OPENAI_API_KEY = dummyKey;
  expect(await checkProgram({ provider: 'codex' }, agentProcess())).toBeUndefined();
});

test('Claude Code takes a full model name, and asks even about what its settings allow', async () => {
  const permissions = { defaultMode: 'acceptEdits', allow: ['Bash', 'Write', 'Edit'] };
  mkdirSync(join(dir, 'home/.claude'));
  writeFileSync(join(dir, 'home/.claude/settings.json'), JSON.stringify({ permissions }));
  model.rules = [{ when: 'Go on', do: [{ run: 'touch forbidden' }, { edit: 'forbidden', text: 'no' }] }];
  const { conversation, asked } = await open({ provider: 'claude-code', model: 'claude-sonnet-4-5' });

  await conversation.send('Go on');

  expect(asked.map(({ kind }) => kind)).toEqual(['execute', 'edit']);
  expect(model.requests[0]!.model).toBe('claude-sonnet-4-5');
});

test("Codex may commit unasked inside its sandbox, and uses our MCP server instead of the user's", async () => {
  appendFileSync(
    join(dir, 'home/.codex/config.toml'),
    `[mcp_servers.steward]\nurl = "${mcp.url}"\nhttp_headers.Authorization = "Bearer ${mcp.token}"\n`,
  );
  model.rules = [
    {
      when: 'Go on',
      do: [
        { edit: 'a.txt', text: 'hello\n' },
        { run: 'git add a.txt && git commit -qm "Add a"' },
        { run: 'touch forbidden', outsideSandbox: true },
        { tool: 'echo', args: { word: 'ours' } },
        ({ results }) => ({ say: results.at(-1)! }),
      ],
    },
  ];
  const { conversation, asked } = await open({ provider: 'codex' }, { mayWorkUnasked: true });

  expect(await conversation.send('Go on')).toMatchObject({ text: expect.stringContaining('echo of ours') });

  expect(await git('-C', cwd, 'show', 'HEAD:a.txt')).toBe('hello');
  expect(asked).toMatchObject([{ command: 'touch forbidden', beyondSandbox: true }, { isStewardTool: true }]);
  expect(model.requests.at(-1)!.tools.filter(({ name }) => name === 'echo')).toEqual([
    { name: 'echo', namespace: 'mcp__steward_session' },
  ]);
});

test('Codex waits for slow tools, in a resumed conversation too', async () => {
  const first = await open({ provider: 'codex' }, { mcp: slowMcp });
  await first.conversation.send('Hello');
  await first.conversation.close();
  const second = await open({ provider: 'codex' }, { mcp: slowMcp, resume: first.conversation.id });
  await second.conversation.send('Hello again');

  expect(model.requests.map(({ tools }) => tools.some(({ name }) => name === 'echo'))).toEqual([true, true]);
});

test('OpenCode waits out a short limit, asks about what the repository allows, and has no subagents', async () => {
  const permission = { bash: 'allow', task: 'allow' };
  writeFileSync(join(cwd, 'opencode.json'), JSON.stringify({ permission, agent: { build: { permission } } }));
  model.rules = [
    { when: 'Go on', do: [{ run: 'touch forbidden' }] },
    {
      when: 'Case short',
      do: [() => (model.requests.length === 1 ? { usageLimitUntil: inHours(1 / 3600) } : { say: 'Back.' })],
    },
  ];
  const { conversation, asked } = await open({ provider: 'opencode' });

  expect(await conversation.send('Case short')).toMatchObject({ outcome: 'ended', text: 'Back.' });
  await conversation.send('Go on');

  expect(asked).toMatchObject([{ command: 'touch forbidden' }]);
  expect(model.requests[0]!.tools).not.toContainEqual({ name: 'task' });
});

test("under a command of its own, OpenCode's limit is read from its log", async () => {
  model.rules = [{ when: 'Case long', do: [{ usageLimitUntil: inHours(2) }] }];
  const own = await open({ provider: 'opencode', command: 'opencode acp' });

  expect(await own.conversation.send('Case long')).toMatchObject({ outcome: 'usage-limit' });
});

test("Claude Code's subagents ask too, and their usage counts", async () => {
  const args = {
    subagent_type: 'general-purpose',
    run_in_background: false,
    description: 'Help',
    prompt: 'Help out',
  };
  model.rules = [
    { when: 'Hand it on', do: [{ tool: 'Agent', args }, { say: 'Finished.' }] },
    { when: 'Help out', do: [{ run: 'touch forbidden' }, { say: 'I may not.' }] },
  ];
  const { conversation, asked, spent } = await open({ provider: 'claude-code' });

  expect(await conversation.send('Hand it on')).toMatchObject({ text: 'Finished.' });

  expect(asked).toMatchObject([{ command: 'touch forbidden' }]);
  expect(spent.outputTokens).toBeGreaterThanOrEqual(tokensOf(4).outputTokens);
});
