import { RemovalServiceDefinition, type Unlanded } from '@steward/api/internal/removal/v1/removal';
import type { Db } from 'mongodb';
import { z } from 'zod';
import { endpoint, rpc, type Endpoint } from './rpc/endpoint';

interface Scope {
  cluster: string;
  projectId: string;
}

interface Part {
  listUnlanded?: (scope: Scope) => Promise<Unlanded[]>;
  purge: (scope: Scope) => Promise<void>;
}

/** Records that name no project, and belong to one that does. */
interface Dependents {
  from: string;
  to: string;
  /** Their field that has the other's `_id`, or else its field `key`. */
  by: string;
  key?: string;
}

const inProject = z.object({ projectId: z.string().regex(/^p-\w+$/, "must be a project's id") });
const BATCH = 1000;

/** A service's part in removing a project. */
export function removalEndpoint(
  { listUnlanded, purge }: Part,
  role: 'service' | 'runner' = 'service',
): Endpoint {
  return endpoint(RemovalServiceDefinition, {
    listUnlanded: rpc(role, inProject, async ({ projectId }, { cluster }) => ({
      work: await listUnlanded?.({ cluster, projectId }),
    })),
    purgeProject: rpc(role, inProject, ({ projectId }, { cluster }) =>
      purge({ cluster, projectId }).then(() => ({})),
    ),
  });
}

/**
 * Deletes a project's records from every collection, so that a new collection needs no edit here. They are those that
 * have its id in `projectId`, as a part of `_id`, or in one of `alsoIn`.
 */
export async function purgeProject(
  db: Db,
  projectId: string,
  dependents: Dependents[],
  alsoIn: string[] = [],
): Promise<void> {
  // These go first, since after a crash nothing else would lead to them.
  for (const { from, to, by, key = '_id' } of dependents) {
    const owners = db.collection(from).find({ projectId }, { projection: { [key]: 1 } });
    const ids = await owners.map((owner) => owner[key] as unknown).toArray();
    for (let at = 0; at < ids.length; at += BATCH)
      await db.collection(to).deleteMany({ [by]: { $in: ids.slice(at, at + BATCH) } });
  }
  const its = [
    { _id: new RegExp(`(^|/)${projectId}(/|$)`) },
    ...['projectId', ...alsoIn].map((name) => ({ [name]: projectId })),
  ];
  for (const { name } of await db.listCollections({}, { nameOnly: true }).toArray())
    if (!dependents.some(({ to }) => to === name))
      await db.collection<{ _id: string }>(name).deleteMany({ $or: its });
}
