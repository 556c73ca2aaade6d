import { PermissionDeniedError } from '@steward/api';

/** Each may do all that those before it may. `service` is for Steward's own processes. */
export const roles = ['reader', 'agent', 'operator', 'admin', 'service'] as const;
/** `runner` is outside that order. It may do only what is declared for it, as `service` may too. */
export type Role = (typeof roles)[number] | 'runner';

export const DEFAULT_CLUSTER = 'default';

/** In place of an agent's name: every agent of the token. */
export const EVERY_AGENT = '*';

export interface Caller {
  /** The only source of a call's cluster. */
  cluster: string;
  role: Role;
  /** Stands for the caller in histories. */
  name: string;
  tokenId: string;
  /** Set when the token belongs to a session. */
  sessionId?: string;
  /** Set when that session belongs to a steward's run. */
  runId?: string;
  /** No event caused that run, so it does again what earlier ones did. */
  recurring?: boolean;
  /** The agent that the call says it comes from. `UseName` decides whether to believe it. */
  agent?: string;
}

export function hasRole(caller: Pick<Caller, 'role'>, role: Role): boolean {
  if (caller.role === 'runner' || role === 'runner') return caller.role === role || caller.role === 'service';
  return roles.indexOf(caller.role) >= roles.indexOf(role);
}

export function requireRole(caller: Caller, role: Role, action: string): void {
  if (hasRole(caller, role)) return;
  throw new PermissionDeniedError(
    `${action} needs the ${role} role, and this token has the ${caller.role} role`,
  );
}
