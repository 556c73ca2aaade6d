import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { onPath, programCache } from '@steward/process';
import { cleanEnv, repository, root, run, stewardBin } from '../harness';
import { agentScript } from '../harness/agent-script';
import { keys, openTerminal } from '../harness/terminal';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-guided-')));
const [home, bin, tools, scripts] = ['home', 'programs/bin', 'tools', 'scripts'].map((name) => {
  mkdirSync(join(dir, name), { recursive: true });
  return join(dir, name);
});
writeFileSync(join(home, '.gitconfig'), '[user]\nname = Ada\nemail = ada@example.com\n');

// No coding agent of this machine may be found, though one may share a folder with these.
const agentPrograms = ['claude', 'claude-agent-acp', 'codex', 'codex-acp', 'opencode'];
const folders = process.env.PATH!.split(delimiter);
const system = folders.filter((folder) => !agentPrograms.some((name) => existsSync(join(folder, name))));
for (const name of ['node', 'npm', 'git']) symlinkSync(onPath(name)[0], join(tools, name));

// The check of a program connects to its provider.
const provider = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
await once(provider, 'listening');

const env = {
  ...cleanEnv(home),
  PATH: [bin, ...system, tools].join(delimiter),
  STEWARD_CACHE_DIR: dirname(programCache()),
  ANTHROPIC_BASE_URL: `http://127.0.0.1:${provider.address().port}`,
  npm_config_prefix: dirname(bin),
  npm_config_offline: 'true',
  npm_config_audit: 'false',
};
const steward = (...args: string[]) => run(process.execPath, [stewardBin, ...args], { cwd: dir, env });
const json = async (...args: string[]) => JSON.parse((await steward(...args, '--json')).stdout);
const terminal = openTerminal(root, env);
const program = (path: string, text: string) => writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });

afterAll(async () => {
  await terminal.close();
  await steward('down');
  provider.close();
  rmSync(dir, { recursive: true, force: true });
});

async function enter(line: string) {
  await terminal.type(line);
  return terminal.finished();
}

/** Waits until the whole question is drawn, which is when it takes keys. */
async function answer(question: RegExp, ...typed: string[]) {
  const shown = (await terminal.see(question)) + (await terminal.see(/└/));
  terminal.press(...typed);
  return shown;
}

test('init on a terminal leads from no stack to registered agents, and can be left and repeated', async () => {
  const app = repository(join(dir, 'app'));
  await app.init();
  await app.commit({ Makefile: 'test:\n\ttrue\n' });
  const claude = agentScript(scripts, []);
  const codex = agentScript(scripts, [{ atStart: true, do: [{ fail: 'not-logged-in' }] }]);
  const status = `[ "$1" = --cli ] && exec echo '{"authMethod": "claude.ai"}'`;
  program(join(dir, 'adapter'), `${status}\nexec ${claude.command}`);
  program(join(bin, 'claude'), 'exit 1');
  program(join(bin, 'codex-acp'), `exec ${codex.command}`);
  const installer = mkdtempSync(join(dir, 'npm-'));
  program(join(installer, 'npm'), `echo "$@" > ${dir}/installed; cp ${dir}/adapter ${bin}/claude-agent-acp`);
  const flags = `--name app --allow-read '${root}/test/harness' --allow-write ${scripts}`;
  const init = `PATH=${installer}:$PATH node '${stewardBin}' init ${app.dir} ${flags}`;

  expect(await steward('init', app.dir)).toMatchObject({ status: 3 });
  expect(await enter(`${init} --json`)).toMatchObject({ status: 3 });
  expect(await enter(`STEWARD_ADDRESS=127.0.0.1:${provider.address().port} ${init}`)).toMatchObject({
    status: 2,
  });
  const login = join(home, '.local/share/steward/login.json');
  mkdirSync(dirname(login), { recursive: true, mode: 0o700 });
  writeFileSync(login, JSON.stringify({ address: env.ANTHROPIC_BASE_URL, token: 'any' }));
  expect(await enter(init)).toMatchObject({ status: 3 });
  rmSync(login);
  expect(await json('status')).toMatchObject({ running: false });

  const modes = (await enter('stty -g')).shown.split('\n')[0];
  // The stack that this starts must have the real npm.
  await terminal.type(init.replace(/^\S+ /, ''));
  const detected = await answer(/Are these settings right/, keys.interrupt);
  expect(detected).toMatch(/Starting the local stack… \d[^]*test +make test[^]*Change the target branch/);
  expect(detected).not.toContain('Change the name');
  expect(await terminal.finished()).toMatchObject({
    status: 130,
    shown: expect.stringContaining('stays registered'),
  });
  expect((await enter('stty -g')).shown.split('\n')[0]).toBe(modes);
  expect(terminal.raw().lastIndexOf('\x1b[?25h')).toBeGreaterThan(terminal.raw().lastIndexOf('\x1b[?25l'));
  expect(await json('agent', 'list')).toMatchObject([{ role: 'steward' }, { role: 'steward' }]);

  await terminal.type(init);
  await answer(/Are these settings right/, keys.down, keys.down, keys.enter);
  await answer(/The test command/, keys.clearLine, 'echo $((6 * 7)) faults; false', keys.enter);
  await answer(/sandbox +on[^]*Are these settings right/, keys.enter);
  expect(await answer(/What now/, keys.enter)).toMatch(/The check failed[^]*42 faults/);
  await answer(/The test command/, keys.clearLine, 'test -e Makefile', keys.enter);
  expect(await answer(/No coding agent is ready/, keys.enter)).toMatch(
    /The check passed[^]*Claude Code is installed, but its adapter is not[^]*Codex is not logged in/,
  );
  await answer(/Run `npm install -g/, 'y');
  expect(await answer(/Which coding agent/, keys.enter)).toContain('Claude Code is ready, and logged in');
  await answer(/Which agents/, keys.enter);
  expect(await terminal.finished()).toMatchObject({
    status: 0,
    shown: expect.stringContaining('steward goal "'),
  });

  expect(readFileSync(join(dir, 'installed'), 'utf8')).toMatch(/^install -g \S+claude-agent-acp/);
  expect(claude.prompts()).toEqual([]);
  expect(await json('project', 'list')).toMatchObject([{ name: 'app', test: 'test -e Makefile' }]);
  const agents = await json('agent', 'list');
  expect(
    agents
      .filter((it) => it.provider === 'claude-code')
      .map((it) => it.name)
      .sort(),
  ).toEqual(['director', 'w1']);

  const again = await enter(
    `${init} --test true --setup '' --target ${await app.git('branch', '--show-current')}`,
  );
  expect(again).toMatchObject({
    status: 0,
    shown: expect.stringContaining('a director and a worker already'),
  });
  expect(await json('agent', 'list')).toHaveLength(agents.length);
});

test("the tutorial's commands run as they are written, and show what it says", async () => {
  for (const name of agentPrograms) rmSync(join(bin, name), { force: true });
  const page = readFileSync(join(root, 'docs/tutorial.md'), 'utf8');
  let [shown, task] = ['', ''];

  for (const [, kind, block] of page.matchAll(/^```(\w+)\n([^]*?)\n```$/gm)) {
    if (kind === 'sh') shown = '';
    for (const line of block.split('\n')) {
      if (kind === 'text') {
        expect(shown).toContain(line);
        continue;
      }
      await terminal.type(line.replaceAll('t-4f2a', task));
      if (line.startsWith('steward init')) await answer(/Are these settings right/, keys.enter);
      const result = await terminal.finished();
      expect({ line, ...result }).toEqual({ line, status: 0, shown: result.shown });
      if (line.startsWith('steward task create')) task = /\bt-\w+/.exec(result.shown)![0];
      shown += result.shown;
    }
  }

  const log = await repository(join(home, 'shop')).git('log', '--format=%s');
  expect(log.split('\n')).toEqual(['Say thank you', 'Apply a discount', 'Add up a cart', 'Start the shop']);
  expect(await json('status')).toMatchObject({ running: false });
});
