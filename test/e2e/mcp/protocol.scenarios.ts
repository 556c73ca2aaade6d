import { json } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { RELATED_TASK_META_KEY, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/sdk/types.js';
import { exchange, shop, tokenFor } from './setup';

test("a call that takes the shortcut is answered as the SDK's transport would", async () => {
  const authorization = `Bearer ${await tokenFor('reader')}`;
  const task_id = (await shop.steward.closeTask((await shop.steward.createTask({ title: 'Tidy' })).id)).id;
  const good = { name: 'acs_get_work', arguments: { task_id } };
  const call = (params, rest = {}) => ({ method: 'tools/call', params, ...rest });
  const cases = [
    ...[...SUPPORTED_PROTOCOL_VERSIONS, '1999-01-01'].map((it) => [
      call(good),
      { 'mcp-protocol-version': it },
    ]),
    [call(good), { accept: 'application/json' }],
    [call(good), { 'content-type': 'text/plain' }],
    ...['a', 0, 1.5, null].map((id) => [call(good, { id })]),
    ...[undefined, null, [], { task_id: 1 }, { task_id: 't-none' }].map((it) => [
      call({ ...good, arguments: it }),
    ]),
    ...[{ progressToken: 1, other: 1 }, { progressToken: {} }, { [RELATED_TASK_META_KEY]: 1 }].map(
      (_meta) => [call({ ...good, _meta })],
    ),
    ...['acs_create_work', 'no_such_tool'].map((name) => [call({ name })]),
    ...['', '{', 'null', `\uFEFF${JSON.stringify({ jsonrpc: '2.0', id: 1, ...call(good) })}`].map((it) => [
      it,
    ]),
  ];
  async function answer(body, headers) {
    const response = await exchange(body, { authorization, ...headers });
    return {
      body,
      status: response.statusCode,
      type: response.headers['content-type'],
      answer: await json(response),
    };
  }

  expect((await answer(call(good), {})).answer).toMatchObject({ result: { structuredContent: { task_id } } });
  // A body of unknown length is left to the SDK.
  for (const [body, headers = {}] of cases)
    expect(await answer(body, headers)).toEqual(
      await answer(body, { ...headers, 'transfer-encoding': 'chunked' }),
    );
});
