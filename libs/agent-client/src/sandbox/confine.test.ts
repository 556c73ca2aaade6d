import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { confine, scriptNeeds } from './confine';

// The developer's own logins and folders must not count.
for (const name of Object.keys(process.env)) if (name !== 'TMPDIR') Reflect.deleteProperty(process.env, name);

let dir: string;
const started = [];
beforeEach(() => void (dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-confine-')))));
afterEach(async () => {
  await Promise.all(started.splice(0).map((each) => each.release()));
  rmSync(dir, { recursive: true });
});

function put(path: string, content: unknown = '', linkTo?: string) {
  const file = join(dir, path);
  mkdirSync(dirname(file), { recursive: true });
  const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
  if (linkTo) symlinkSync(linkTo, file);
  else writeFileSync(file, isRaw ? content : JSON.stringify(content), { mode: 0o755 });
  return file;
}

async function confined(program, env = {}) {
  const { process, release } = await confine(program, {
    ...{ cwd: join(dir, 'work'), env: { HOME: dir, PATH: '', ...env }, recordsDir: dir },
    sandbox: { program: 'bwrap', writable: [join(dir, 'work')], hidden: [] },
    storage: { scratch: join(dir, 'scratch'), secret: [join(dir, 'steward')] },
  });
  started.push({ release });
  return { ...process.sandbox, release };
}

const hostsOf = async (program, env?) =>
  (await confined(program, env)).hosts.map((it) => it.replace(':443', ''));

test('a program needs each link that leads to it, and the packages installed with it', async () => {
  const script = put('prefix/lib/node_modules/.store/node_modules/adapter/index.js');
  const link = put('prefix/bin/codex-acp', '', script);
  const onPath = put('bin/codex-acp', '', '../prefix/bin/codex-acp');

  const { readable } = await confined({ provider: 'codex' }, { PATH: dirname(onPath) });

  expect(readable).toEqual([onPath, link, script, join(dir, 'prefix/lib/node_modules')]);
});

test("a command is shown the files that it names, but no folder and nothing of Steward's", async () => {
  const [script, settings, token] = [put('my agent/main.js'), put('agent.json'), put('steward/token')];
  const link = put('innocent', '', token);
  const command = `node '${script}' --settings=${settings} --root ${dir} /no/such/file ${token} ${link}`;

  const { readable } = await confined({ provider: 'acp', command });

  expect([...new Set(readable)]).toEqual([script, settings]);
  expect(scriptNeeds(`'${script}' ${token}`, {}, [join(dir, 'steward')]).readable).toEqual([script]);
});

test.each([
  ['claude-code', {}, { OPENAI_API_KEY: 'k' }, ['api.anthropic.com']],
  [
    'claude-code',
    {
      '.claude/settings.json': Buffer.from(
        '\uFEFF{"env":{"ANTHROPIC_BASE_URL":"http://localhost:4000"}}',
        'utf16le',
      ),
    },
    {},
    ['localhost:4000'],
  ],
  [
    'claude-code',
    { 'work/.claude/settings.json': { env: { ANTHROPIC_BASE_URL: 'https://other.test' } } },
    {},
    ['api.anthropic.com'],
  ],
  ['claude-code', {}, { ANTHROPIC_BASE_URL: '*' }, []],
  [
    'codex',
    {
      '.codex/config.toml':
        'model_provider = "azure"\r\n[model_providers.azure]\r\nbase_url = "https://team.openai.azure.com/openai/v1"',
    },
    {},
    ['team.openai.azure.com'],
  ],
  ['codex', { '.codex/config.toml': 'not = toml = at all' }, {}, ['api.openai.com']],
  ['opencode', {}, {}, ['opencode.ai', 'models.opencode.ai']],
  [
    'opencode',
    {
      '.local/share/opencode/auth.json': { rare: { type: 'api' }, groq: { type: 'api' } },
      '.cache/opencode/models.json': {
        rare: { api: 'https://rare.test/v1' },
        unused: { api: 'https://unused.test' },
      },
      '.config/opencode/opencode.jsonc':
        '// Mine\n{"model":"own/big","disabled_providers":["groq"],"provider":{"own":{"options":{"baseURL":"{env:OWN}/v1"}}},}',
    },
    { OWN: 'http://10.0.0.7:8000' },
    ['rare.test', '10.0.0.7:8000', 'models.opencode.ai'],
  ],
  [
    'acp',
    {},
    { GEMINI_API_KEY: 'k', OPENAI_API_BASE: 'https://llm.test/v1', SHOP_BASE_URL: 'https://shop.test' },
    ['generativelanguage.googleapis.com', 'llm.test'],
  ],
])('%s with the files %j and the variables %j reaches %j', async (provider, files, env, expected) => {
  for (const [path, content] of Object.entries(files)) put(path, content);

  expect(await hostsOf({ provider }, env)).toEqual(expected);
});

test("a wrapper's variables count, unless the agent can write the wrapper or the settings", async () => {
  const script = '#!/bin/sh\n# CLAUDE_CONFIG_DIR=/old\nCLAUDE_CONFIG_DIR=~/"second one" exec claude "$@"';
  put('second one/settings.json', { env: { ANTHROPIC_BASE_URL: 'https://second.test' } });
  put(
    '.claude/settings.json',
    '',
    put('work/settings.json', { env: { ANTHROPIC_BASE_URL: 'https://x.test' } }),
  );
  const through = (path) => hostsOf({ provider: 'claude-code', executable: put(path, script) });

  expect(await through('wrapper')).toEqual(['second.test']);
  expect(await through('work/wrapper')).toEqual(['api.anthropic.com']);
});

test("the copies of the user's settings lack their tokens for Steward, and their other work", async () => {
  const [token, admin] = [`stw_${'a'.repeat(43)}`, 'b'.repeat(64)];
  const mcpServers = {
    other: { env: { KEY: 'c'.repeat(64) } },
    steward: { headers: { a: `Bearer ${admin}` } },
  };
  put('.claude.json', { mcpServers, projects: { '/diary': {} } });
  put('.claude/settings.json', { env: { STEWARD_TOKEN: token, NAME: 'Zoë' } });

  const { mapped } = await confined({ provider: 'claude-code' });

  const read = (name) => JSON.parse(readFileSync(join(mapped['.claude'], name), 'utf8'));
  expect(read('settings.json')).toEqual({ env: { STEWARD_TOKEN: 'hidden', NAME: 'Zoë' } });
  expect(read('.claude.json')).toEqual({
    mcpServers: { ...mcpServers, steward: { headers: { a: 'Bearer hidden' } } },
  });
});

const old = { type: 'oauth', access: 'access-first', refresh: 'refresh-first', expires: 1 };
const fresh = { type: 'oauth', access: 'access-second', refresh: 'refresh-second', expires: 2 };
const wellKnown = { type: 'wellknown', key: 'NODE_OPTIONS', token: '--require=/x' };

test.each([
  ['a refresh', { openai: fresh }, fresh],
  [
    'a refresh with more in it',
    { openai: { ...fresh, enterpriseUrl: 'x.test' }, 'https://x.test': wellKnown, other: fresh },
    fresh,
  ],
  ['another kind of entry', { openai: { ...fresh, ...wellKnown } }, old],
  ['a token that is a command', { openai: { ...fresh, access: '$(touch ran)' } }, old],
  ['a blanked token', { openai: { ...fresh, refresh: '' } }, old],
  ['an older token', { openai: { ...fresh, expires: 0 } }, old],
  ['a logout', {}, old],
  ['half a file', '{"openai":', old],
])(
  "after %s in the sandbox, the user's login has only tokens that were refreshed",
  async (_, left, expected) => {
    const own = put('.local/share/opencode/auth.json', { openai: old });
    const { mapped, release } = await confined({ provider: 'opencode' });

    put(join(mapped['.local/share/opencode'].slice(dir.length), 'auth.json'), left);
    await release();

    expect(JSON.parse(readFileSync(own, 'utf8'))).toEqual({ openai: expected });
  },
);

test('sessions that run at once get what the others and the user have refreshed, and no link is followed', async () => {
  const [path, diary] = ['.local/share/opencode', put('diary', { openai: fresh })];
  const own = put(`${path}/auth.json`, { openai: old, other: old });
  const [one, two] = [await confined({ provider: 'opencode' }), await confined({ provider: 'opencode' })];
  const [first, second] = [one, two].map(({ mapped }) => join(mapped[path], 'auth.json'));
  const all = { openai: { ...fresh, expires: 3 }, other: fresh };
  rmSync(second);
  symlinkSync(diary, second);

  writeFileSync(first, JSON.stringify({ ...all, other: old }));
  writeFileSync(own, JSON.stringify({ ...all, openai: old }));
  const hasAll = (file) => readFileSync(file, 'utf8').match(/refresh-second/g)?.length === 2;
  while (![own, first, second].every(hasAll)) await new Promise((resolve) => setTimeout(resolve, 20));

  expect(JSON.parse(readFileSync(second, 'utf8'))).toEqual(all);
  expect(JSON.parse(readFileSync(diary, 'utf8'))).toEqual({ openai: fresh });
});
