import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { cleanEnv, root, run, until } from '../../harness';
import { saveAtomically, webServer } from '../../harness/mcp';
import { bridged, connectAs, stack, tokenFor, toolsDir, urlOf } from './setup';

test('the conformance suite passes wherever it applies', async () => {
  const schemaTool = `
    input:
      $schema: https://json-schema.org/draft/2020-12/schema
      $defs: { address: { type: object, properties: { city: { type: string } } } }
      properties: { address: { $ref: '#/$defs/address' } }`;
  const fixtures = [
    bridged('test_simple_text'),
    bridged('test_error_handling', 'agent', '/fails'),
    bridged('json_schema_2020_12_tool') + schemaTool,
  ];
  await saveAtomically(join(toolsDir, 'conformance.yaml'), `tools:${fixtures.join('')}`);
  const mcp = await connectAs();
  await until('its tools serve', async () => (await mcp.toolNames()).includes('test_simple_text'));
  // The suite cannot send a token. This adds one, and passes on all else, Host and Origin too.
  const authorization = `Bearer ${await tokenFor('agent')}`;
  const proxy = await webServer((incoming, response) => {
    const headers = { ...incoming.headers, authorization };
    const outgoing = request(urlOf(), { method: incoming.method, headers }, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.pipe(response);
    });
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing.on('error', () => response.destroy()));
  });
  const results = join(stack.dir, 'conformance');

  const args = ['server', '--url', `${proxy.url}/mcp`, '--suite', 'all', '--output-dir', results];
  await run(process.execPath, [join(root, 'test/harness/conformance.js'), ...args], {
    env: cleanEnv(stack.dir),
  });
  proxy.close();

  const passed = readdirSync(results)
    .filter((folder) =>
      JSON.parse(readFileSync(join(results, folder, 'checks.json'), 'utf8')).every(
        ({ status }) => status === 'SUCCESS',
      ),
    )
    .map((folder) => folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''));
  expect(passed.sort()).toEqual([
    'dns-rebinding-protection',
    'json-schema-2020-12',
    'ping',
    'server-initialize',
    'tools-call-error',
    'tools-call-simple-text',
    'tools-list',
  ]);
});
