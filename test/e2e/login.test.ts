import { existsSync, mkdtempSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { freePort } from '@steward/process';
import { cleanEnv, root, run, stewardBin, until, useCluster } from '../harness';

const stack = useCluster();

function newUser() {
  const dir = mkdtempSync(join(stack.dir, 'user-'));
  const env = cleanEnv(dir);
  const steward = (args: string[], input?: string, more = {}) =>
    run(process.execPath, [stewardBin, ...args], { cwd: dir, env: { ...env, ...more }, input });
  return { env, steward, file: join(dir, '.local/share/steward/login.json') };
}

const initialize = `${JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
})}\n`;

test('after a login the CLI, the SDK, MCP and the dashboard use that stack, until a logout', async () => {
  const project = await stack.project();
  const { id, token } = await stack.connect().createToken({ role: 'operator', name: 'ada' });
  const { env, steward, file } = newUser();
  const script =
    "import { connect } from 'steward'; const it = connect(); console.log((await it.getCaller()).name); it.close()";

  expect(await steward(['login', stack.address], `\ufeff${token}\r\n`)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('as ada (operator'),
  });

  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await steward(['project', 'list'])).stdout).toContain(project.name);
  const status = await until('the stack is healthy', async () => {
    const found = JSON.parse((await steward(['status', '--json'])).stdout);
    return found.healthy && found;
  });
  expect(status).toMatchObject({
    loggedInTo: `http://${stack.address}`,
    caller: { name: 'ada', role: 'operator', cluster: stack.cluster },
  });
  expect(
    (await run(process.execPath, ['--input-type=module', '-e', script], { cwd: root, env })).stdout,
  ).toBe('ada\n');
  expect((await steward(['mcp'], initialize)).stdout).toContain('serverInfo');
  expect((await steward(['open', '--no-browser'])).stdout).toMatch(new RegExp(`${stack.address}/.*#ticket=`));
  expect(await steward(['backup'])).toMatchObject({ status: 2, stderr: expect.stringContaining('logout') });
  expect((await steward(['down'])).stderr).toContain(`Other commands go to http://${stack.address}`);

  await stack.connect().revokeToken(id);
  await until('the token is refused', async () =>
    (await steward(['status'])).stderr.includes('with a new token'),
  );

  expect((await steward(['logout'])).stdout).toBe('Logged out.\n');
  expect((await steward(['project', 'list'])).status).toBe(3);
});

test('a login that fails keeps nothing, and leaves the last one', async () => {
  const { steward, file } = newUser();
  const failures: [string, string, number, string][] = [
    [stack.address, 'wrong', 2, 'token'],
    [stack.address, '', 2, 'no token was given'],
    [`127.0.0.1:${await freePort()}`, stack.token, 3, 'No login was kept'],
    ['team.invalid:7420', 'unsent', 2, 'clear text'],
  ];
  for (const [address, token, status, words] of failures)
    expect(await steward(['login', address], token)).toMatchObject({
      status,
      stderr: expect.stringContaining(words),
    });
  const ofAnother = { STEWARD_ADDRESS: 'https://team.invalid', STEWARD_TOKEN: stack.token };
  expect((await steward(['login', stack.address], '', ofAnother)).stderr).toContain('no token was given');
  expect(existsSync(file)).toBe(false);

  await steward(['login', stack.address], '', { STEWARD_TOKEN: stack.token });
  await steward(['login', stack.address, '--token', 'wrong']);

  expect(JSON.parse(readFileSync(file, 'utf8')).token).toBe(stack.token);
  // An admin's token is not handed on to an agent.
  await steward(['mcp'], initialize, { STEWARD_CLUSTER: stack.cluster });
  expect(await stack.connect().listTokens()).toContainEqual(
    expect.objectContaining({ name: 'mcp', role: 'agent' }),
  );
});
