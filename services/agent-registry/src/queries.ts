import { AlreadyExistsError, NotFoundError, suggest } from '@steward/api';
import { isDuplicate, missingRecord } from '@steward/service';
import type { Collection, Filter, OptionalUnlessRequiredId } from 'mongodb';
import type { Scope } from './scope';

export function unknownId(noun: string, id: string): never {
  throw new NotFoundError(`no ${noun} has the id "${id}"`, { field: 'id' });
}

export function unknownName(noun: string, name: string, known: string[], field = noun): never {
  throw new NotFoundError(`no ${noun} is called "${name}". ${suggest(name, known)}`, { field });
}

export async function getById<T extends { _id: string; cluster: string }>(
  records: Collection<T>,
  noun: string,
  cluster: string,
  id: string,
) {
  return (
    (await records.findOne({ cluster, _id: id } as Filter<T>)) ?? missingRecord(records.db, noun, cluster, id)
  );
}

/** Where to look for a record. An id needs no project, so `scope` is only called for a name. */
export interface Search {
  among: Partial<Scope>;
  scope: () => Scope | Promise<Scope>;
}

export const searchIn = (scope: Scope): Search => ({ among: scope, scope: () => scope });

export async function getByIdOrName<T extends Scope & { _id: string; name: string }>(
  records: Collection<T>,
  { noun, field }: { noun: string; field: string },
  reference: string,
  { among, scope }: Search,
) {
  const byId = await records.findOne({ ...among, _id: reference } as Filter<T>);
  if (byId) return byId;
  const inScope = (await scope()) as Filter<T>;
  const byName = await records.findOne({ ...inScope, name: reference });
  return byName ?? unknownName(noun, reference, await records.distinct('name', inScope), field);
}

/**
 * Inserts a record, or returns the one that an earlier try of the same request stored, which `earlier` finds.
 * `nameTaken` is the message for a record whose name another has.
 */
export async function insertOnce<T extends { _id: string }>(
  records: Collection<T>,
  record: NoInfer<T>,
  earlier: Filter<NoInfer<T>> | '' | undefined,
  nameTaken?: string,
): Promise<T> {
  try {
    await records.insertOne(record as OptionalUnlessRequiredId<T>);
    return record;
  } catch (error) {
    const stored = earlier && isDuplicate(error) && (await records.findOne<T>(earlier));
    if (stored) return stored;
    if (nameTaken && isDuplicate(error, 'name')) throw new AlreadyExistsError(nameTaken, { field: 'name' });
    throw error;
  }
}
