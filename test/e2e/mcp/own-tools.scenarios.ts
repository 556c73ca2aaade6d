import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { until } from '../../harness';
import { saveAtomically } from '../../harness/mcp';
import { bridged, connectAs, stack, toolsDir } from './setup';

describe("an operator's tools", () => {
  test('call an endpoint with a key that the agent never sees', async () => {
    expect(await (await connectAs()).call('ask_tracker')).toEqual({
      status: 200,
      body: { url: '/', key: '***', knows: true },
    });
  });

  test('reload, and a broken file is reported while the last good set serves', async () => {
    const mcp = await connectAs();
    const file = join(toolsDir, 'live.yaml');
    const status = async () => JSON.parse((await stack.cli(['status', '--json'])).stdout);

    await saveAtomically(file, `tools:${bridged('first')}`);
    await until('the client is told', () => mcp.heard.changes === 1);
    expect(await mcp.toolNames()).toContain('first');

    await saveAtomically(file, `tools:${bridged('second', 'boss')}`);
    const problem = `${file}:4: role must be one of`;
    await until('it is logged', async () => (await stack.logs()).includes(problem));
    expect(
      await until('status tells', () => status().then((it) => it.warnings.length > 0 && it)),
    ).toMatchObject({
      healthy: true,
      mcpUrl: `http://${stack.address}/mcp`,
      warnings: [expect.stringContaining('live.yaml:4')],
    });
    expect(await stack.cli(['mcp', 'check', toolsDir])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(problem),
    });
    await mcp.call('first');

    // As a ConfigMap is mounted: each file is a link through `..data`, and only that link is swapped.
    for (const version of ['second', 'third']) {
      mkdirSync(join(toolsDir, `..${version}`));
      writeFileSync(join(toolsDir, `..${version}`, 'live.yaml'), `tools:${bridged(version)}`);
      const link = (target, path) => {
        symlinkSync(target, `${path}~`);
        renameSync(`${path}~`, path);
      };
      link(`..${version}`, join(toolsDir, '..data'));
      if (version === 'second') link('..data/live.yaml', file);
      await until(`${version} serves`, async () => (await mcp.toolNames()).includes(version));
    }
    await until('the client is told of each', () => mcp.heard.changes === 3);
    await expect(mcp.call('first')).rejects.toThrow('no tool is called "first"');
  });
});
