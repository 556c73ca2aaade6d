import { TokenServiceDefinition } from '@steward/api/agent_registry/v1/token';
import { endpoint, field, rpc, type Endpoint } from '@steward/service';
import { z } from 'zod';
import type { Context } from '../context';
import { createToken, inForce, revokeToken, toTokenInfo } from './tokens';

export function tokenEndpoint({ store, mint }: Context): Endpoint {
  return endpoint(TokenServiceDefinition, {
    createToken: rpc(
      'admin',
      z.object({
        role: field.oneOf(['admin', 'operator', 'agent', 'reader']),
        name: field.name.optional(),
        requestId: field.requestId,
      }),
      async (input, { cluster }) => {
        const token = await createToken(store, mint, { cluster, ...input });
        return { info: toTokenInfo(token), token: mint.reveal(token) };
      },
    ),

    listTokens: rpc('admin', z.object({}), async (_, { cluster }) => ({
      tokens: await store.tokens
        .find({ cluster, ...inForce })
        .sort({ createdAt: 1 })
        .map(toTokenInfo)
        .toArray(),
    })),

    revokeToken: rpc('admin', z.object({ id: field.reference }), async ({ id }, { cluster }) => ({
      info: toTokenInfo(await revokeToken(store, cluster, id)),
    })),
  });
}
