import { NotFoundError } from '@steward/api';
import type { Collection, Filter, WithId } from 'mongodb';

interface InCluster {
  _id: string;
  cluster: string;
}

export function unknownId(noun: string, id: string): NotFoundError {
  return new NotFoundError(`no ${noun} has the id "${id}"`, { field: 'id' });
}

export async function getById<T extends InCluster>(
  records: Collection<T>,
  noun: string,
  cluster: string,
  id: string,
): Promise<WithId<T>> {
  const record = await records.findOne({ cluster, _id: id } as Filter<T>);
  if (!record) throw unknownId(noun, id);
  return record;
}
