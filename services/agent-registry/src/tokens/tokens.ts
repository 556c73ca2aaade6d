import { NotFoundError, present, UnauthenticatedError } from '@steward/api';
import type { TokenInfo } from '@steward/api/agent_registry/v1/token';
import {
  DEFAULT_CLUSTER,
  hashToken,
  isDuplicate,
  newEvent,
  newId,
  type Caller,
  type Role,
} from '@steward/service';
import type { TokenRecord } from '../records';
import type { Store } from '../store';
import type { Mint } from './secret';

export const inForce = { revokedAt: { $exists: false } };
const revoked = { revokedAt: { $exists: true } };

export function toTokenInfo({ _id, role, name, createdAt }: TokenRecord): TokenInfo {
  return { id: _id, role, name, createdAt };
}

export async function createToken(
  store: Store,
  mint: Mint,
  { name, ...request }: { cluster: string; role: Role; name?: string; requestId?: string },
): Promise<TokenRecord> {
  const _id = newId('tk');
  const token = { _id, ...request, name: name ?? _id, ...mint.seal(), createdAt: new Date(), outbox: [] };
  try {
    await store.tokens.insertOne(token);
    return token;
  } catch (error) {
    if (!isDuplicate(error, 'requestId')) throw error;
    return present(await store.tokens.findOne({ cluster: request.cluster, requestId: request.requestId }));
  }
}

export async function revokeToken(store: Store, cluster: string, id: string): Promise<TokenRecord> {
  const token = await store.tokens.findOneAndUpdate(
    { cluster, _id: id },
    { $min: { revokedAt: new Date() }, $push: { outbox: newEvent('token_revoked', { cluster }) } },
  );
  if (!token) throw new NotFoundError(`no token has the id "${id}"`, { field: 'id' });
  await store.relay.flush();
  return token;
}

export async function identify(
  store: Store,
  adminToken: string,
  token: string,
): Promise<Caller & { revocations?: number }> {
  const hash = hashToken(token);
  if (hash === hashToken(adminToken))
    return { cluster: DEFAULT_CLUSTER, role: 'admin', name: 'admin', tokenId: 'admin' };

  // First, so that it cannot include this token's own.
  const revocations = await store.tokens.countDocuments(revoked);
  const stored = await store.tokens.findOne({ hash, ...inForce });
  if (stored)
    return {
      cluster: stored.cluster,
      role: stored.role,
      name: stored.name,
      tokenId: stored._id,
      revocations,
    };

  const session = await store.sessions.findOne({ hash, running: true });
  if (!session)
    throw new UnauthenticatedError(
      'the token is not valid: it is unknown, revoked, or its session has ended',
    );
  return {
    cluster: session.cluster,
    role: 'agent',
    name: session.agent,
    tokenId: session._id,
    sessionId: session._id,
    runId: session.runId,
    recurring: session.recurring,
  };
}
