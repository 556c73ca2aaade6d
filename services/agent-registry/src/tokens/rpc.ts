import { TokenServiceDefinition } from '@steward/api/agent_registry/v1/token';
import { thisBuild } from '@steward/local-access';
import { endpoint, field, newEvent, newId, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import { byId, nothing, withId } from '../calls';
import type { Context } from '../context';
import { insertOnce, unknownId } from '../queries';
import { inForce } from './identify';

export function tokenEndpoint({ store, mint }: Context): Endpoint {
  const stackVersion = thisBuild().version;
  return endpoint(TokenServiceDefinition, {
    getCaller: rpc('reader', nothing, (_, { name, role, cluster }) =>
      Promise.resolve({ name, role, cluster, stackVersion }),
    ),

    createToken: rpc(
      'admin',
      z.object({
        role: field.oneOf(['admin', 'operator', 'agent', 'reader']),
        name: field.name.optional(),
        requestId: field.requestId,
      }),
      async ({ role, name, requestId }, { cluster }) => {
        const _id = newId('tk');
        const fields = {
          _id,
          cluster,
          role,
          name: name ?? _id,
          requestId,
          createdAt: new Date(),
          outbox: [],
        };
        const token = await insertOnce(
          store.tokens,
          { ...fields, ...mint.seal() },
          requestId && { cluster, requestId },
        );
        return { info: withId(token), token: mint.reveal(token) };
      },
    ),

    listTokens: rpc('admin', nothing, async (_, { cluster }) => ({
      tokens: await store.tokens
        .find({ cluster, ...inForce }, { sort: { createdAt: 1 } })
        .map(withId)
        .toArray(),
    })),

    revokeToken: rpc('admin', byId, async ({ id }, { cluster }) => {
      const token = await store.tokens.findOneAndUpdate(
        { cluster, _id: id },
        { $min: { revokedAt: new Date() }, $push: { outbox: newEvent('token_revoked', { cluster }) } },
      );
      await store.relay.flush();
      return { info: withId(token ?? unknownId('token', id)) };
    }),
  });
}
