import { UnauthenticatedError } from '@steward/api';
import { DEFAULT_CLUSTER, hashToken, type Caller } from '@steward/service';
import type { Store } from '../store';

export const inForce = { revokedAt: { $exists: false } };
const revoked = { revokedAt: { $exists: true } };

export async function identify(
  store: Store,
  adminToken: string,
  token: string,
): Promise<Caller & { revocations?: number }> {
  const hash = hashToken(token);
  // First, so that it cannot include this token's own.
  const revocations = await store.tokens.countDocuments(revoked);
  if (hash === hashToken(adminToken))
    return { cluster: DEFAULT_CLUSTER, role: 'admin', name: 'admin', tokenId: 'admin', revocations };

  const stored = await store.tokens.findOne({ hash, ...inForce });
  if (stored) {
    const { cluster, role, name, _id: tokenId } = stored;
    return { cluster, role, name, tokenId, revocations };
  }

  const session = await store.sessions.findOne({ hash, running: true });
  if (!session)
    throw new UnauthenticatedError(
      'the token is not valid: it is unknown, revoked, or its session has ended',
    );
  const { cluster, agent: name, _id: sessionId, runId, recurring } = session;
  return { cluster, role: 'agent', name, tokenId: sessionId, sessionId, runId, recurring };
}
