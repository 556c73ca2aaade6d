// What the registry's handlers share.
import { field, scopeOf, type Caller } from '@steward/service';
import { z } from 'zod';
import type { Context } from './context';
import type { Search } from './queries';

export const nothing = z.object({});
export const byId = z.object({ id: field.reference });
export const inProject = z.object({ project: field.projectReference });

/** A record as a message. Encoding drops the fields that the message lacks. */
export const withId = <T extends { _id: string }>(record: T) => ({ ...record, id: record._id });

/** An empty reply, once the work is done. */
export const done = (work: Promise<unknown>) => work.then(() => ({}));

/** Looks for an id in the caller's cluster, and for a name in the project that the call names. */
export function searchFor(context: Context, caller: Caller, project: string): Search {
  return { among: { cluster: caller.cluster }, scope: () => scopeOf(context, caller, project) };
}
