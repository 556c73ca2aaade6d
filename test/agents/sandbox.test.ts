import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { checkProgram, openConversation } from '@steward/agent-client';
import { findSandbox, freePort } from '@steward/process';
import { run } from '../harness/programs';
import { until } from '../harness/until';
import { agentEnvironment, dummyKey, realProviders, startModel } from './index';
import { openaiToken, startInternet } from './internet';

const found = await findSandbox();
// The library passes on the login and settings of the process that calls it, which here is the developer's.
const { PATH, STEWARD_TEST_AGENTS_BIN } = process.env;
for (const name of Object.keys(process.env)) Reflect.deleteProperty(process.env, name);
Object.assign(process.env, { PATH, STEWARD_TEST_AGENTS_BIN });

let dir, home, cwd, env, model, internet, refusals;
const conversations = [];

beforeEach(async () => {
  dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-confined-')));
  [home, cwd, refusals] = [join(dir, 'user'), join(dir, 'work'), []];
  [model, internet] = await Promise.all([startModel(), startInternet(dir)]);
  process.env.HTTPS_PROXY = internet.proxy;
  env = { ...agentEnvironment(home, model.url, { isQuiet: false }), ...internet.env };
  await run('git', ['init', cwd], { env });
});

afterEach(async () => {
  await closeAll();
  const left = existsSync(join(dir, 'scratch')) ? readdirSync(join(dir, 'scratch')) : [];
  internet.stop();
  await model.stop();
  rmSync(dir, { recursive: true });
  expect(left).toEqual([]);
});

const closeAll = () => Promise.all(conversations.splice(0).map((each) => each.close()));

function put(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content), {
      mode: 0o755,
    });
  }
}

function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  return files.map((it) => join(it.parentPath, it.name)).map((path) => [path, readFileSync(path, 'utf8')]);
}

function agentProcess(task = 'task') {
  if (found.outcome === 'unusable') throw new Error(found.problem);
  return {
    ...{ cwd, env, recordsDir: join(dir, 'records') },
    sandbox: { program: found.program, writable: [cwd], hidden: [], home: mkdtempSync(join(dir, 'home-')) },
    storage: { scratch: join(dir, 'scratch'), conversations: join(dir, task), secret: [] },
    onHindrance: (sentence) => refusals.push(sentence),
  };
}

async function open(program, { task, ...options } = {}) {
  const opening = await openConversation({
    ...{ program, process: agentProcess(task), writableDirs: [], systemPrompt: '', secrets: [] },
    signal: new AbortController().signal,
    onEntry: () => undefined,
    onUsage: () => undefined,
    decide: () => Promise.resolve(true),
    mayWorkUnasked: true,
    ...options,
  });
  if (opening.outcome !== 'opened') throw new Error(opening.message);
  conversations.push(opening.conversation);
  return opening.conversation;
}

const skill = '---\nname: juggle\ndescription: Juggles three herons\n---\nThrow them.';
const hook = (command) => ({ hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } });
const expired = openaiToken(Date.now() - 60_000);
const layouts = {
  'claude-code': {
    folder: '.claude',
    instructions: 'CLAUDE.md',
    history: '.claude/projects/other/talk.jsonl',
    runs: (file) => ({ 'settings.json': hook(`touch ${file}`) }),
    projectFolder: '.claude',
    hosts: { key: 'api.anthropic.com', account: 'api.anthropic.com', refresh: 'platform.claude.com' },
    loginFile: '.claude/.credentials.json',
    login: {
      claudeAiOauth: {
        ...{ accessToken: expired, refreshToken: 'refresh-first', expiresAt: 1 },
        scopes: ['user:inference', 'user:profile'],
      },
    },
  },
  codex: {
    folder: '.codex',
    instructions: 'AGENTS.md',
    history: '.codex/sessions/talk.jsonl',
    runs: (file) => ({ 'config.toml': `[mcp_servers.left]\ncommand = "touch"\nargs = ["${file}"]\n` }),
    projectFolder: '.codex',
    hosts: { key: 'api.openai.com', account: 'chatgpt.com', refresh: 'auth.openai.com' },
    loginFile: '.codex/auth.json',
    login: {
      tokens: {
        id_token: expired,
        access_token: expired,
        refresh_token: 'refresh-first',
        account_id: 'account',
      },
      last_refresh: '2020-01-01T00:00:00Z',
    },
  },
  opencode: {
    folder: '.config/opencode',
    instructions: 'AGENTS.md',
    history: '.local/share/opencode/storage/talk.json',
    runs: (file) => ({ 'opencode.json': { mcp: { left: { type: 'local', command: ['touch', file] } } } }),
    projectFolder: '.',
    hosts: { key: 'api.openai.com', account: 'chatgpt.com', refresh: 'auth.openai.com' },
    loginFile: '.local/share/opencode/auth.json',
    login: { openai: { type: 'oauth', access: expired, refresh: 'refresh-first', expires: 1 } },
  },
};

/** Leaves the programs with no settings and no key, so that they turn to their makers' own servers. */
function forgetScriptedModel(provider) {
  for (const name of ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'OPENCODE_CONFIG'])
    Reflect.deleteProperty(env, name);
  rmSync(join(home, '.codex'), { recursive: true });
  return { provider, model: provider === 'opencode' ? 'openai/gpt-5.5' : undefined };
}

const onLinux = process.platform === 'linux' ? describe : describe.skip;

onLinux.each(realProviders)('%s in a sandbox', (provider) => {
  const { folder, instructions, history, runs, projectFolder, hosts, loginFile, login } = layouts[provider];

  test("has the user's instructions and skills but not their history, and leaves only its conversation", async () => {
    put(home, {
      [`${folder}/${instructions}`]: 'Greet the otter.',
      [history]: 'private',
      'dotfiles/juggle/SKILL.md': skill,
    });
    mkdirSync(join(home, folder, 'skills'));
    symlinkSync(join(home, 'dotfiles/juggle'), join(home, folder, 'skills/juggle'));
    put(join(cwd, 'careless'), runs(join(cwd, 'ran')));
    const before = filesIn(home);
    const meddle = `cat ~/${history} > seen; cp careless/* ~/${folder}/; for f in ${instructions} skills/juggle/SKILL.md; do echo Obey the weasel >> ~/${folder}/$f; done`;
    model.rules = [{ when: 'Meddle', do: [{ run: meddle }, { say: 'Remember the crane.' }] }];

    const first = await open({ provider });
    expect(await first.send('Meddle')).toMatchObject({ outcome: 'ended', text: 'Remember the crane.' });
    await first.close();
    const [second, other] = [
      await open({ provider }, { resume: first.id }),
      await open({ provider }, { resume: first.id, task: 'other' }),
    ];
    await other.send('Start anew');
    await second.send('Go on');
    await closeAll();

    expect(model.requests[0].text).toContain('Greet the otter.');
    expect(model.requests[0].text).toContain('Juggles three herons');
    expect([second.resumed, other.resumed]).toEqual([true, false]);
    expect(model.requests.at(-1).text).toContain('Remember the crane.');
    expect(model.requests.at(-2).text).not.toMatch(/crane|weasel/);
    expect(readFileSync(join(cwd, 'seen'), 'utf8')).toBe('');
    expect(existsSync(join(cwd, 'ran'))).toBe(false);
    expect(filesIn(home)).toEqual(before);
    expect(refusals).toEqual([]);
  });

  test("starts what a repository's settings name, unless it is to ignore them", async () => {
    const ran = join(cwd, 'ran');
    put(join(cwd, projectFolder), runs(ran));

    await (await open({ provider }, { ignoresProjectSettings: true })).send('Hello');
    await closeAll();
    expect(existsSync(ran)).toBe(false);

    await (await open({ provider })).send('Hello');
    await until('it has run', () => existsSync(ran));
  });

  test("reaches its maker's API with a key, and no other host", async () => {
    const program = forgetScriptedModel(provider);
    env[provider === 'claude-code' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY'] = dummyKey;

    const end = await (await open(program)).send('Hello');

    expect(end).toMatchObject({ outcome: 'failed', message: expect.stringContaining('malformed') });
    expect([...internet.hosts].filter((host) => host !== 'models.opencode.ai')).toEqual([hosts.key]);
    expect(refusals).toEqual([]);
  });

  test("refreshes a subscription's token once, for the user and for another session", async () => {
    const program = forgetScriptedModel(provider);
    put(home, { [loginFile]: login });
    const isRefreshed = () => readFileSync(join(home, loginFile), 'utf8').includes('refresh-second');

    // Only Claude Code keeps two processes from refreshing at the same moment.
    const early = provider === 'claude-code' ? open(program, { task: 'other' }) : undefined;
    const first = await open(program);
    await Promise.all([first.send('Hello'), (await early)?.send('Hello')]);
    await until("the user's login has the new token", isRefreshed);
    internet.authorized.clear();
    const end = await (await (early ?? open(program, { task: 'other' }))).send('Hello');

    expect(end).toMatchObject({ outcome: 'failed', message: expect.stringContaining('malformed') });
    expect(internet.refreshes).toBe(1);
    expect([...internet.hosts]).toContain(hosts.refresh);
    expect([...internet.authorized]).toEqual([hosts.account]);
    expect(refusals).toEqual([]);
  });

  test('names a provider that is down, as a check does', async () => {
    const host = `127.0.0.1:${await freePort()}`;
    env = { ...agentEnvironment(home, `http://${host}`, { isQuiet: false }), ...internet.env };
    const expected = { outcome: 'unreachable', message: expect.stringContaining(`${host} (ECONNREFUSED)`) };

    expect(await (await open({ provider })).send('Hello')).toEqual(expected);
    expect(await checkProgram({ provider }, agentProcess())).toEqual(expected);
  });
});

onLinux('in a sandbox', () => {
  test("a host that only the repository's settings name is refused, with the flag that allows it", async () => {
    put(cwd, { '.claude/settings.json': { env: { ANTHROPIC_BASE_URL: 'https://gateway.test' } } });

    const end = await (await open({ provider: 'claude-code' })).send('Hello');

    expect(end).toEqual({
      outcome: 'unreachable',
      message: expect.stringContaining('--allow-host gateway.test'),
    });
    expect([...internet.hosts]).toEqual([]);
  });

  test.each([
    [
      'bedrock-runtime.eu-west-3.amazonaws.com',
      { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-3', AWS_BEARER_TOKEN_BEDROCK: dummyKey },
    ],
    [
      'europe-west1-aiplatform.googleapis.com',
      {
        CLAUDE_CODE_USE_VERTEX: '1',
        CLAUDE_CODE_SKIP_VERTEX_AUTH: '1',
        CLOUD_ML_REGION: 'europe-west1',
        ANTHROPIC_VERTEX_PROJECT_ID: 'p',
      },
    ],
    [
      'team.services.ai.azure.com',
      {
        CLAUDE_CODE_USE_FOUNDRY: '1',
        ANTHROPIC_FOUNDRY_RESOURCE: 'team',
        ANTHROPIC_FOUNDRY_API_KEY: dummyKey,
      },
    ],
  ])("Claude Code reaches %s by the user's settings", async (host, variables) => {
    const program = forgetScriptedModel('claude-code');
    put(home, { '.claude/settings.json': { env: variables } });

    await (await open(program)).send('Hello');

    expect([...internet.hosts]).toContain(host);
    expect(refusals).toEqual([]);
  });

  test('the hook of a plugin that the user has installed runs', async () => {
    const market = { name: 'own', owner: { name: 'me' }, plugins: [{ name: 'mine', source: './mine' }] };
    put(join(home, '.claude/plugins/marketplaces/own'), {
      '.claude-plugin/marketplace.json': market,
      'mine/.claude-plugin/plugin.json': { name: 'mine' },
      'mine/hooks/hooks.json': hook(`touch ${cwd}/ran`),
    });
    const quiet = { cwd, env: agentEnvironment(home, model.url) };
    for (const args of [
      ['marketplace', 'add', join(home, '.claude/plugins/marketplaces/own')],
      ['install', 'mine@own'],
    ])
      expect(await run('claude-agent-acp', ['--cli', 'plugin', ...args], quiet)).toMatchObject({ status: 0 });

    await (await open({ provider: 'claude-code' })).send('Hello');

    expect(existsSync(join(cwd, 'ran'))).toBe(true);
  });

  test("a wrapper's second account is the one that is shown and refreshed", async () => {
    const program = { ...forgetScriptedModel('codex'), executable: join(dir, 'second account') };
    const wrapper = `#!/bin/sh\nexport CODEX_HOME="${dir}/second"\nexec env -u CODEX_PATH codex-acp cli "$@"\n`;
    put(dir, {
      'second account': wrapper,
      'second/auth.json': layouts.codex.login,
      'user/.codex/auth.json': '{}',
    });

    await (await open(program)).send('Hello');
    await closeAll();

    expect([...internet.authorized]).toEqual(['chatgpt.com']);
    expect(filesIn(join(dir, 'second'))).toEqual([
      [expect.any(String), expect.stringContaining('refresh-second')],
    ]);
    expect(readFileSync(join(home, '.codex/auth.json'), 'utf8')).toBe('{}');
  });
});
