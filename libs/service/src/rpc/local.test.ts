import { EventEmitter, once } from 'node:events';
import { connectivityState } from '@grpc/grpc-js';
import { afterEach, describe, expect, test } from '@jest/globals';
import { createClient, limits, openChannel, RefusedError, UnauthenticatedError } from '@steward/api';
import { TaskServiceDefinition } from '@steward/api/task/v1/task';
import { z } from 'zod';
import { createLogger } from '../log';
import { endpoint, rpc } from './endpoint';
import { localServer } from './local';
import { createServer } from './server';

const service = { ...TaskServiceDefinition, methods: { getTask: TaskServiceDefinition.methods.getTask } };
const endings: (() => unknown)[] = [];
afterEach(() => Promise.all(endings.splice(0).map((end) => end())));

describe.each(['in this process', 'over gRPC'])('a call %s', (way) => {
  async function start() {
    const events = new EventEmitter();
    const getTask = rpc('agent', z.object({ id: z.string().min(1, 'is empty') }), async ({ id }, call) => {
      if (id === 'taken') throw new RefusedError('it is taken', { reason: 'already_claimed' });
      if (id === 'broken') throw new Error('a secret');
      if (id === 'slow') {
        call.signal.addEventListener('abort', () => events.emit('ended'));
        const released = once(events, 'release', { signal: call.signal });
        events.emit('begun');
        await released;
      }
      return { task: { id, title: call.name } };
    });
    const server = createServer([endpoint(service, { getTask })], {
      authenticate: (token) =>
        token === 'agent' || token === 'reader'
          ? Promise.resolve({ cluster: 'default', role: token, name: token, tokenId: token })
          : Promise.reject(new UnauthenticatedError('unknown token')),
      noteActivity: () => undefined,
      log: createLogger('silent'),
      stopping: new AbortController().signal,
    });
    const address = await server.listen('127.0.0.1:0');
    const channel = openChannel(address);
    endings.push(async () => {
      await server.drain();
      channel.close();
    });
    const local = () => (way === 'over gRPC' ? undefined : localServer(address));
    const as = (token: string) => createClient(service, channel, { token, local }).getTask;
    return {
      as,
      events,
      server,
      hasConnected: () => channel.getConnectivityState(false) !== connectivityState.IDLE,
    };
  }

  test('is answered, checked and refused alike', async () => {
    const { as, hasConnected } = await start();
    const failure = (token: string, id: string) => as(token)({ id }).catch((error: unknown) => error);

    expect((await as('agent')({ id: 't-1' })).task).toMatchObject({ id: 't-1', title: 'agent', files: [] });
    expect(await failure('other', 't-1')).toMatchObject({ reason: 'unauthenticated' });
    expect(await failure('reader', 't-1')).toMatchObject({ reason: 'permission_denied' });
    expect(await failure('agent', '')).toMatchObject({ field: 'id', message: 'id is empty' });
    expect(await failure('agent', 'taken')).toMatchObject({
      name: 'RefusedError',
      reason: 'already_claimed',
    });
    expect(String(await failure('agent', 'broken'))).toContain('an unexpected error occurred');
    expect(hasConnected()).toBe(way === 'over gRPC');
    expect(String(await failure('agent', 'x'.repeat(limits.messageBytes)))).toContain('too large');
  });

  test('ends at its deadline, and tells its handler when the caller leaves', async () => {
    const { as, events } = await start();
    const leaving = new AbortController();
    events.once('begun', () => leaving.abort());

    const ended = once(events, 'ended');
    await expect(as('agent')({ id: 'slow' }, { signal: leaving.signal })).rejects.toThrow('aborted');
    await ended;

    await expect(as('agent')({ id: 'slow' }, { timeoutMs: 20 })).rejects.toThrow('did not answer in time');
  });

  test('that is under way is finished before its server stops', async () => {
    const { as, events, server } = await start();
    const answer = as('agent')({ id: 'slow' });
    await once(events, 'begun');

    const drained = server.drain();
    events.emit('release');

    expect((await answer).task?.id).toBe('slow');
    await drained;
  });
});
