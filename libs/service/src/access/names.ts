import { RefusedError } from '@steward/api';
import type { UseNameResponse } from '@steward/api/internal/agent_registry/v1/name';
import { z } from 'zod';
import type { Bus } from '../events/bus';
import { cachedUntil } from '../events/cache';
import * as field from '../rpc/fields';
import type { Peers } from '../rpc/peers';
import { validate } from '../rpc/validate';
import type { NoteActivity } from './activity';
import { EVERY_AGENT, roles, type Caller } from './caller';

export const AGENT_HEADER = 'steward-agent';

const header = z.object({ [AGENT_HEADER]: field.name });

/** A caller as one service describes it to another. */
export const relayedCaller = z.object({
  tokenId: field.reference,
  role: z.enum(roles),
  name: field.reference,
  sessionId: field.reference.optional(),
  agent: field.name.optional(),
});

export const activities = z.array(
  z.object({ tokenId: field.reference, agent: field.name.optional(), progress: z.boolean().optional() }),
);

export function requireOwnName(
  { sessionId, name }: Pick<Caller, 'sessionId' | 'name'>,
  wanted: string,
): void {
  if (!sessionId || wanted === name) return;
  throw new RefusedError(`this session's token acts only as ${name}, not as ${wanted}`, {
    reason: 'name_taken',
  });
}

/** The one agent that a call's header names, if it does. */
export function agentNamedBy(caller: Caller, value: string | undefined): string | undefined {
  if (value === undefined || value === EVERY_AGENT) return undefined;
  const name = validate(header, { [AGENT_HEADER]: value })[AGENT_HEADER];
  requireOwnName(caller, name);
  return name;
}

/**
 * Refused with `name_taken` unless the caller may act under the name. A yes may be a moment old, and counts
 * as that agent's activity.
 */
export type UseName = (caller: Caller, projectId: string, name: string) => Promise<UseNameResponse>;

export function nameUser(runtime: {
  bus: Bus;
  peers: (cluster: string) => Peers;
  noteActivity: NoteActivity;
}): UseName {
  const { bus, peers, noteActivity } = runtime;
  const known = cachedUntil<UseNameResponse>(bus, ['agent_changed', 'token_revoked']);
  const holders = cachedUntil<Map<string, string>>(bus, ['agent_changed']);

  async function ask(caller: Caller, projectId: string, name: string): Promise<UseNameResponse> {
    const { tokenId } = caller;
    const { names } = peers(caller.cluster);
    const list = async () =>
      new Map((await names.listHeldNames({ projectId })).names.map((it) => [it.name, it.tokenId]));
    // One list vouches for a thousand agents, each of which calls too seldom to gain from an answer of its own.
    if (!caller.sessionId && (await holders(projectId, list)).get(name) === tokenId)
      return { disabled: false, tokenId };
    return known(`${projectId}/${tokenId}/${name}`, () => names.useName({ projectId, name, caller }));
  }

  return async (caller, projectId, name) => {
    const { cluster, role, sessionId } = caller;
    const held = await ask(caller, projectId, name);
    noteActivity({ cluster, role, sessionId, tokenId: held.tokenId }, name);
    return held;
  };
}

/** The caller, shown as the agent that its header names. Refused with `name_taken`. */
export async function asAgentIn(
  { useName }: { useName: UseName },
  caller: Caller,
  projectId: string,
): Promise<Caller> {
  if (!caller.agent) return caller;
  await useName(caller, projectId, caller.agent);
  return { ...caller, name: caller.agent };
}
