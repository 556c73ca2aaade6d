import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { cleanEnv, until } from '../../harness';
import { mcpOverStdio, saveAtomically } from '../../harness/mcp';
import { bridged, claimNew, connectAs, kept, shop, stack, toolsDir, urlOf, workCycle } from './setup';

describe('steward mcp', () => {
  /** A home that points at the stack, as `steward up` leaves it. */
  function localEnv() {
    const STEWARD_HOME = mkdtempSync(join(stack.dir, 'local-'));
    writeFileSync(join(STEWARD_HOME, 'address'), stack.address);
    writeFileSync(join(STEWARD_HOME, 'token'), stack.token);
    return { STEWARD_HOME, STEWARD_ADDRESS: undefined, STEWARD_TOKEN: undefined };
  }
  async function startAsPrinted() {
    const { stdout } = await stack.cli(['mcp', 'config', 'claude'], { env: localEnv() });
    const { command, args, env } = JSON.parse(stdout).mcpServers.steward;
    return kept(
      mcpOverStdio({ command, args, env: { ...cleanEnv(stack.dir), ...env }, cwd: shop.clone.dir }),
    );
  }

  test('runs the cycle as an agent in the current project, and outlives restarts', async () => {
    const first = await startAsPrinted();
    expect(await first.call('acs_get_started')).toMatchObject({ role: 'agent', project: shop.name });
    await workCycle(first, 'stdio');
    const claim = await claimNew(first, 'stdio');
    expect(first.heard.faults).toEqual([]);
    await first.close();

    const second = await startAsPrinted();
    await second.call('acs_lock_file', { ...claim, file_path: 'restart.ts' });
    await saveAtomically(join(toolsDir, 'relayed.yaml'), `tools:${bridged('relayed')}`);
    await until('the notification is passed on', () => second.heard.changes === 1);

    await stack.processes.gateway!.kill();
    const waiting = second.call('acs_release_work', claim);
    await stack.start();

    expect(await waiting).toMatchObject({ status: 'done' });
    await until('it listens again', () => second.heard.changes === 2);
    expect(second.heard.faults).toEqual([]);
  });

  test('answers what it was sent before its input ended, and replaces a revoked token', async () => {
    const admin = stack.connect();
    const relays = async () => (await admin.listTokens()).filter(({ name }) => name === 'mcp');
    const env = localEnv();
    const input = `not json\n${JSON.stringify({ jsonrpc: '2.0', id: 7, method: 'ping' })}\n`;
    await stack.cli(['mcp'], { env, input });
    const [revoked] = await relays();
    await admin.revokeToken(revoked!.id);

    const { status, stdout } = await stack.cli(['mcp'], { env, input });

    expect([status, JSON.parse(stdout)]).toEqual([0, { jsonrpc: '2.0', id: 7, result: {} }]);
    expect(await relays()).toMatchObject([{ role: 'agent' }]);
  });

  test("prints each client's set-up, and never a token", async () => {
    const url = urlOf();
    const print = async (...args) =>
      (await stack.cli(['mcp', 'config', ...args, '--project', shop.name])).stdout;
    const [codex, openCode, cursor] = await Promise.all(
      ['codex', 'opencode', 'cursor'].map((it) => print(it, '--http')),
    );

    expect(codex).toBe(`\n[mcp_servers.steward]\nurl = "${url}"\nbearer_token_env_var = "STEWARD_TOKEN"\n`);
    expect(JSON.parse(openCode!).mcp.steward).toEqual({
      type: 'remote',
      url,
      oauth: false,
      headers: { Authorization: 'Bearer {env:STEWARD_TOKEN}' },
    });
    expect(JSON.parse(cursor!).mcpServers.steward).toEqual({
      url,
      headers: { Authorization: 'Bearer ${env:STEWARD_TOKEN}' },
    });
    expect(JSON.parse(await print('claude-code')).mcpServers.steward.env).toEqual({
      STEWARD_ADDRESS: stack.address,
      STEWARD_TOKEN: '${STEWARD_TOKEN}',
    });
  });

  test('teaches only tools that exist', async () => {
    const named = (await stack.cli(['mcp', 'instructions'])).stdout.match(/acs_[a-z_]+/g)!;
    expect(named.length).toBeGreaterThanOrEqual(6);
    expect(await (await connectAs()).toolNames()).toEqual(expect.arrayContaining(named));
  });
});
