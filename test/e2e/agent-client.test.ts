import { afterAll, afterEach, expect, jest, test } from '@jest/globals';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { identify } from '@steward/process';
import { checkProgram, findProviders, openConversation } from '@steward/agent-client';
import { startEchoServer } from '../agents/echo-server';
import { agentScript, type Rule } from '../harness/agent-script';
import { until } from '../harness/until';

const dir = mkdtempSync(join(tmpdir(), 'steward-acp-'));
const recordsDir = join(dir, 'records');
const opened: { close(): Promise<void> }[] = [];
afterEach(async () => {
  await Promise.all(opened.splice(0).map((each) => each.close()));
  expect(existsSync(recordsDir) ? readdirSync(recordsDir) : []).toEqual([]);
});
afterAll(() => rmSync(dir, { recursive: true }));

async function attempt(program, options = {}, env = {}) {
  const cwd = mkdtempSync(join(dir, 'work-'));
  const seen = { entries: [] as object[], usage: [] as object[], asked: [] as object[] };
  const opening = await openConversation({
    program: { provider: 'acp', ...program },
    process: { cwd, env, recordsDir },
    writableDirs: [],
    systemPrompt: 'Be brief.',
    secrets: [],
    signal: new AbortController().signal,
    onEntry: (entry) => seen.entries.push(entry),
    onUsage: (usage) => seen.usage.push(usage),
    decide(request) {
      seen.asked.push(request);
      return Promise.resolve(!request.title.includes('forbidden'));
    },
    ...options,
  });
  if (opening.outcome === 'opened') opened.push(opening.conversation);
  return { opening, cwd, ...seen };
}

async function open(given: Rule[] | ReturnType<typeof agentScript>, options = {}, env = {}) {
  const script = Array.isArray(given) ? agentScript(dir, given) : given;
  const { opening, ...rest } = await attempt({ command: script.command }, options, env);
  if (opening.outcome !== 'opened') throw new Error(opening.message);
  return { conversation: opening.conversation, script, ...rest };
}

test('a turn gives whole messages, asks before it acts, and ends with its last message', async () => {
  const { conversation, entries, asked, cwd, script } = await open([
    {
      when: /write (\S+)/,
      do: [
        { think: 'Easy.' },
        { plan: ['Write it'] },
        { say: ['I will ', 'write it.'] },
        { edit: '{{match.1}}', text: 'hello' },
        { run: 'cat a.txt', as: 'seen' },
        { run: 'touch forbidden' },
        { say: 'It says {{seen}}.' },
      ],
    },
  ]);

  expect(await conversation.send('write a.txt')).toEqual({
    outcome: 'ended',
    stopReason: 'end_turn',
    text: 'It says hello.',
  });
  expect(await conversation.send('thanks')).toMatchObject({ outcome: 'ended', text: '' });

  expect(entries).toEqual([
    { kind: 'thought', text: 'Easy.' },
    { kind: 'plan', text: '[ ] Write it' },
    { kind: 'agent', text: 'I will write it.' },
    { kind: 'tool', text: 'Write a.txt' },
    { kind: 'tool_result', text: 'done' },
    { kind: 'tool', text: '$ cat a.txt' },
    { kind: 'tool_result', text: 'hello' },
    { kind: 'tool', text: '$ touch forbidden' },
    { kind: 'tool_result', text: 'failed: permission was refused' },
    { kind: 'agent', text: 'It says hello.' },
  ]);
  expect(asked).toMatchObject([
    { kind: 'edit', paths: [join(cwd, 'a.txt')], isStewardTool: false, beyondSandbox: false },
    { kind: 'execute', command: 'cat a.txt' },
    { kind: 'execute', command: 'touch forbidden' },
  ]);
  expect(readdirSync(cwd)).toEqual(['a.txt']);
  expect(script.prompts().map(({ text }) => text)).toEqual(['Be brief.\n\nwrite a.txt', 'thanks']);
});

test("Steward's tools are reached over HTTP with the token", async () => {
  const mcp = await startEchoServer();
  const steps = [{ tool: 'echo', args: { word: '{{STEWARD_TASK_ID}}' }, as: 'heard' }, { say: '{{heard}}' }];
  const { conversation, asked } = await open([{ do: steps }], { mcp }, { STEWARD_TASK_ID: 't-1' });

  expect(await conversation.send('go').finally(mcp.stop)).toMatchObject({ text: 'echo of t-1' });
  expect(asked).toMatchObject([{ isStewardTool: true }]);
});

test('a program without HTTP gets `steward mcp` with the token', async () => {
  const bin = mkdtempSync(join(dir, 'bin-'));
  const server = `readline.createInterface(process.stdin).on('line', (line) => {
    const { id } = JSON.parse(line);
    const text = [process.argv[1], process.env.STEWARD_ADDRESS, process.env.STEWARD_TOKEN].join(' ');
    if (id) console.log(JSON.stringify({ id, result: { content: [{ text }] } }));
  })`;
  writeFileSync(join(bin, 'steward'), `#!/bin/sh\nexec "${process.execPath}" -e "${server}" "$@"`, {
    mode: 0o755,
  });
  const script = agentScript(dir, [{ do: [{ tool: 'any', as: 'heard' }, { say: '{{heard}}' }] }], ['http']);
  const mcp = { url: 'http://127.0.0.1:1/mcp', token: 'tok-0123456789' };

  const { conversation } = await open(script, { mcp }, { PATH: bin });

  expect(await conversation.send('go')).toMatchObject({ text: 'mcp 127.0.0.1:1 ***' });
  expect((await attempt(script, { mcp }, { PATH: dir })).opening).toMatchObject({
    outcome: 'missing-program',
  });
});

test("a program gets the runner's login for its own provider, masked, and no other", async () => {
  Object.assign(process.env, {
    OPENAI_API_KEY: 'sk-0123456789',
    CODEX_HOME: dir,
    ANTHROPIC_API_KEY: 'other',
    CODEX_SANDBOX: '1',
  });
  const command = 'echo "$OPENAI_API_KEY|$CODEX_HOME|$ANTHROPIC_API_KEY$CODEX_SANDBOX" >&2';

  const { opening } = await attempt({ provider: 'codex', command });

  expect(opening).toEqual({ outcome: 'failed', message: `Codex exited with status 0\n***|${dir}|` });
});

test('finds the programs on a PATH, and those that lack only their adapter', () => {
  const bin = mkdtempSync(join(dir, 'bin-'));
  for (const name of ['claude', 'opencode']) writeFileSync(join(bin, name), '', { mode: 0o755 });
  writeFileSync(join(bin, 'codex-acp'), '', { mode: 0o644 });

  expect(findProviders(`/nowhere:${bin}`)).toMatchObject([
    { provider: 'claude-code', state: 'needs_adapter', install: expect.stringContaining('claude-agent-acp') },
    { provider: 'codex', state: 'not_installed' },
    { provider: 'opencode', state: 'installed' },
  ]);
});

test('a decision that fails is a refusal', async () => {
  const decide = () => Promise.reject(new Error('the registry is down'));
  const { conversation, entries, cwd } = await open([{ do: [{ run: 'touch a' }] }], { decide });

  await conversation.send('go');

  expect(readdirSync(cwd)).toEqual([]);
  expect(entries[1]).toEqual({ kind: 'notice', text: expect.stringContaining('the registry is down') });
});

test('a long message comes whole, in bounded entries', async () => {
  const { conversation, entries } = await open([{ do: [{ say: `a${'😀'.repeat(20_000)}` }] }]);

  await conversation.send('go');

  const texts = entries.map((entry) => (entry as { text: string }).text);
  expect(texts.map(({ length }) => length)).toEqual([15_999, 16_000, 8002]);
  expect(texts.join('')).toBe(`a${'😀'.repeat(20_000)}`);
});

test('secrets are masked across chunks, in commands and in results, and long output is cut', async () => {
  const { conversation, entries, asked } = await open(
    [{ do: [{ run: 'echo hunter2; seq 100000' }, { say: ['It is hun', 'ter2 or {{STEWARD_TOKEN}}'] }] }],
    { secrets: ['hunter2'], mcp: { url: 'http://127.0.0.1/unused', token: 'tok-0123456789' } },
    { STEWARD_TOKEN: 'tok-0123456789' },
  );

  expect(await conversation.send('go')).toMatchObject({ text: 'It is *** or ***' });

  expect(entries[1]).toMatchObject({ text: expect.stringMatching(/^\*\*\*\n1\n.*left out.*100000$/s) });
  expect(JSON.stringify([entries, asked])).not.toContain('hunter2');
  expect(JSON.stringify(entries).length).toBeLessThan(6000);
});

test('usage is a delta, also in a conversation that a new process resumes without replaying it', async () => {
  const first = await open([{ do: [{ usage: { inputTokens: 10, outputTokens: 2, costUsd: 0.25 } }] }]);
  const perTurn = [
    { inputTokens: 0, outputTokens: 0, costUsd: 0.25 },
    { inputTokens: 10, outputTokens: 2, costUsd: 0 },
  ];
  await Promise.all([first.conversation.send('one'), first.conversation.send('two')]);
  await first.conversation.close();

  const second = await open(first.script, { resume: first.conversation.id });
  await second.conversation.send('three');

  expect(first.usage).toEqual([...perTurn, ...perTurn]);
  expect(second).toMatchObject({
    usage: perTurn,
    entries: [],
    conversation: { id: first.conversation.id, resumed: true },
  });
  expect(first.script.prompts().at(-1)).toMatchObject({ text: 'three', resumed: true });
});

test.each([[[]], [['load' as const]]])(
  'a conversation that cannot be resumed starts anew (lacking %j)',
  async (lacks) => {
    const { conversation, script } = await open(agentScript(dir, [], lacks), { resume: 'lost' });

    await conversation.send('go');

    expect(conversation.resumed).toBe(false);
    expect(script.prompts()).toMatchObject([{ text: 'Be brief.\n\ngo', sessionId: conversation.id }]);
  },
);

test('a usage limit comes from the protocol with its reset, never from words, and is not the end', async () => {
  const { conversation } = await open([
    { times: 1, do: [{ fail: 'usage-limit', resetsInMs: 3_600_000 }] },
    { do: [{ say: 'You have hit your usage limit: rate limit, 429' }] },
  ]);

  const limit = (await conversation.send('go')) as { resetsAt: Date };

  expect(limit).toMatchObject({ outcome: 'usage-limit' });
  expect(limit.resetsAt.getTime() - Date.now()).toBeGreaterThan(3_000_000);
  expect(await conversation.send('go')).toMatchObject({ outcome: 'ended' });
});

test.each([
  ['crash', 'failed', /exited with status 3\nout of cheese/, false],
  ['junk', 'failed', /not ACP: Segmentation fault\?/, false],
  ['error', 'failed', /the model is overloaded/, true],
  ['not-logged-in', 'not-logged-in', /not logged in/, true],
] as const)('%s in a turn is explained', async (fail, outcome, message, alive) => {
  const { conversation, entries } = await open([{ do: [{ say: 'So far' }, { fail }] }]);

  expect(await conversation.send('go')).toEqual({ outcome, message: expect.stringMatching(message) });

  expect(conversation.alive).toBe(alive);
  expect(entries).toEqual([{ kind: 'agent', text: 'So far' }]);
});

test.each([
  [{}, 'missing-program', /--command/],
  [{ command: 'no-such-agent' }, 'missing-program', /no-such-agent: .*not found/],
  [{ provider: 'codex' }, 'missing-program', /npm install -g @agentclientprotocol\/codex-acp/],
  [{ provider: 'opencode', executable: '/no/such' }, 'missing-program', /\/no\/such/],
  [{ command: 'echo Welcome; /bin/sleep 600' }, 'failed', /not ACP: Welcome/],
  [{ command: '/bin/sleep 600 & echo broken >&2; exit 1' }, 'failed', /status 1\nbroken/],
  [{ command: agentScript(dir, []).command, model: 'huge' }, 'bad-model', /"huge".*small, large/],
  [agentScript(dir, [{ atStart: true, do: [{ fail: 'not-logged-in' }] }]), 'not-logged-in', /Log in/],
])('a check finds obstacle %#', async (program, outcome, message) => {
  const process = { cwd: dir, env: { PATH: dir }, recordsDir };

  expect(await checkProgram({ provider: 'acp', ...program } as never, process)).toEqual({
    outcome,
    message: expect.stringMatching(message),
  });
});

test('a program that takes four minutes to start passes its check, and opens a conversation', async () => {
  const folder = mkdtempSync(join(dir, 'slow-'));
  const slow = `touch ${folder}/$$; until [ -e ${folder}/go ]; do sleep 0.05; done`;
  const command = `${slow}; ${agentScript(dir, []).command}`;
  const env = { PATH: process.env.PATH };
  jest.useFakeTimers({ advanceTimers: true });
  const checking = checkProgram({ provider: 'acp', command }, { cwd: dir, env, recordsDir });
  const opening = attempt({ command }, {}, env);
  try {
    await until('both are starting', () => readdirSync(folder).length === 2 && jest.getTimerCount() >= 2);
    await jest.advanceTimersByTimeAsync(4 * 60_000);
  } finally {
    jest.useRealTimers();
    writeFileSync(join(folder, 'go'), '');
  }

  expect(await checking).toBeUndefined();
  expect((await opening).opening.outcome).toBe('opened');
});

test.each([
  ['database is locked', 'opened'],
  ['database is damaged', 'failed'],
])('OpenCode is started again only after a clash with another start: %s', async (said, outcome) => {
  const failOnce = `[ -e failed ] || { : > failed; echo '${said}' >&2; exit 1; }`;
  const command = `${failOnce}; ${agentScript(dir, []).command}`;

  expect((await attempt({ provider: 'opencode', command })).opening.outcome).toBe(outcome);
});

test('a program that never answers is ended at the deadline', async () => {
  const { opening } = await attempt({ command: 'sleep 600' }, { startTimeoutMs: 200 });

  expect(opening).toEqual({
    outcome: 'failed',
    message: expect.stringContaining('did not start within 0.2 s'),
  });
});

test('an interruption withdraws a question, and the conversation goes on', async () => {
  let question: AbortSignal | undefined;
  const decide = (_, signal) => new Promise(() => (question = signal));
  const { conversation } = await open([{ when: 'go', do: [{ run: 'true' }] }], { decide });
  const turn = conversation.send('go');
  await until('it asks', () => question);

  await conversation.interrupt();

  expect(await turn).toEqual({ outcome: 'interrupted' });
  expect(question?.aborted).toBe(true);
  expect(await conversation.send('next')).toMatchObject({ outcome: 'ended' });
});

test('a program that ignores an interruption is ended, and finished lines do not wait for the turn', async () => {
  const { conversation, entries, script } = await open(
    [{ do: [{ say: 'One\nTw' }, { hang: 'ignoring-cancel' }] }],
    {
      cancelTimeoutMs: 100,
    },
  );
  const turn = conversation.send('go');
  await until('a line comes', () => entries.length > 0);
  expect(entries).toEqual([{ kind: 'agent', text: 'One' }]);

  await conversation.interrupt();

  expect(await turn).toEqual({ outcome: 'interrupted' });
  expect(identify(script.prompts()[0]!.pid)).toBeUndefined();
  expect(await conversation.send('again')).toMatchObject({ outcome: 'failed' });
});

test('the signal ends a turn and all that it started', async () => {
  const stop = new AbortController();
  const { conversation, cwd } = await open([{ do: [{ run: 'sleep 600 & echo $! >pid; wait' }] }], {
    signal: stop.signal,
  });
  const turn = conversation.send('go');
  const pid = await until('it runs', () => Number(readFileSync(join(cwd, 'pid'), 'utf8')));

  stop.abort();

  expect(await turn).toEqual({ outcome: 'interrupted' });
  expect(identify(pid)).toBeUndefined();
});
