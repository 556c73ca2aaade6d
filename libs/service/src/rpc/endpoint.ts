import type { Init, MethodDefinition, RequestOf, ResponseOf, ServiceDefinition } from '@steward/api';
import type { z } from 'zod';
import { requireRole, type Caller, type Role } from '../access/caller';
import { validate } from './validate';

export interface Call extends Caller {
  /** Aborted when the client leaves, its deadline passes, or the service stops. */
  readonly signal: AbortSignal;
}

/** The lowest role that may call an RPC, and whether a runner may too. */
type Allowed = Role | readonly [Role, 'runner'];

export interface Handler<Request, Result> {
  allow: Role;
  allowRunner: boolean;
  run(request: Request, call: Call): Result;
}

type ResultOf<M extends MethodDefinition> = M['responseStream'] extends true
  ? AsyncIterable<Init<ResponseOf<M>>>
  : Promise<Init<ResponseOf<M>>>;

export type Handlers<S extends ServiceDefinition> = {
  [M in keyof S['methods']]: Handler<RequestOf<S['methods'][M]>, ResultOf<S['methods'][M]>>;
};

export interface Endpoint {
  service: ServiceDefinition;
  handlers: Record<string, Handler<object, unknown>>;
}

/** A handler that cannot be written without saying who may call it and what it accepts. */
export function rpc<Schema extends z.ZodType, Result>(
  allowed: Allowed,
  input: Schema,
  run: (input: z.output<Schema>, call: Call) => Result,
): Handler<unknown, Result> {
  const [allow, also] = typeof allowed === 'string' ? [allowed, allowed] : allowed;
  return {
    allow,
    allowRunner: also === 'runner',
    run: (request, call) => run(validate(input, request), call),
  };
}

/** Whom a call acts as. Within an RPC that is declared for runners, a runner acts for Steward, as a service does. */
export function admit(caller: Caller, handler: Handler<object, unknown>, method: string): Caller {
  if (caller.role === 'runner' && handler.allowRunner) return { ...caller, role: 'service' };
  requireRole(caller, handler.allow, method);
  return caller;
}

export function endpoint<S extends ServiceDefinition>(service: S, handlers: Handlers<S>): Endpoint {
  return { service, handlers };
}
