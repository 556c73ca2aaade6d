import { createHash } from 'node:crypto';
import { PermissionDeniedError, UnauthenticatedError } from '@steward/api';
import { z } from 'zod';
import type { Bus } from '../events/bus';
import { cachedUntil } from '../events/cache';
import { clusterName } from '../rpc/fields';
import type { Peers } from '../rpc/peers';
import { validate } from '../rpc/validate';
import { DEFAULT_CLUSTER, hasRole, roles, type Caller } from './caller';
import { lastingCallers } from './lasting';
import type { OwnTokens } from './own-tokens';

/** Turns a bearer token, and the cluster that it asks for if any, into a caller. */
export type Authenticate = (token: string | undefined, cluster: string | undefined) => Promise<Caller>;

const clusterChoice = z.object({ cluster: clusterName });
const role = z.enum(roles);
const service: Caller = { cluster: DEFAULT_CLUSTER, role: 'service', name: 'steward', tokenId: 'service' };
const runner: Caller = { ...service, role: 'runner' };

/** Tokens are long and random, so a fast hash protects them, and comparing hashes leaks nothing. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

/** The services of one process share it, so that a token is looked up once and not by each. */
let shared: ReturnType<typeof lastingCallers> | undefined;

export function createAuthenticator(
  tokens: OwnTokens,
  bus: Bus,
  peers: (cluster: string) => Peers,
): Authenticate {
  const [serviceHash, runnerHash] = [tokens.service && hashToken(tokens.service), hashToken(tokens.runner)];
  const known = cachedUntil<Caller>(bus, ['token_revoked', 'session_ended']);
  const lasting = (shared ??= lastingCallers());
  bus.listen(['token_revoked'], lasting.forget);

  async function identify(token: string): Promise<Caller> {
    const hash = hashToken(token);
    if (hash === serviceHash) return service;
    if (hash === runnerHash) return runner;
    if (!serviceHash)
      throw new UnauthenticatedError(
        'a runner takes only STEWARD_RUNNER_TOKEN, which must be the same for every service',
      );
    async function lookUp() {
      const { revocations, ...found } = await peers(DEFAULT_CLUSTER).registry.authenticate({ token });
      return { caller: { ...found, role: role.parse(found.role) }, revocations };
    }
    return lasting.get(hash) ?? known(hash, () => lasting.load(hash, lookUp));
  }

  return async (token, cluster) => {
    if (!token) throw new UnauthenticatedError('no token was sent. Send "authorization: Bearer <token>".');
    const caller = await identify(token);
    if (!cluster || cluster === caller.cluster) return caller;
    if (!hasRole(caller, 'admin') && !hasRole(caller, 'runner')) {
      throw new PermissionDeniedError(
        `this token belongs to the cluster "${caller.cluster}" and cannot pick another`,
      );
    }
    return { ...caller, ...validate(clusterChoice, { cluster }) };
  };
}
