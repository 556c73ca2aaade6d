import type { SavedCollection } from './archive';
import { batchesOf } from './databases';

/** A value that is stored encrypted. `label` is the one that its service sealed it with. */
export interface Secret {
  value: string;
  label: string;
  /** Whose it is, and the command that sets it again. */
  description: string;
}

interface Project {
  _id: string;
  cluster: string;
  settings: { name: string };
  sealed: { kind: keyof typeof commands; name: string; value: string; purposes: string[] }[];
}

interface Webhook {
  _id: string;
  projectId: string;
  origin: string;
  sealedUrl: string;
}

const commands = {
  secret: (name: string, purposes: string[]) =>
    `steward secret set ${name}${purposes.map((purpose) => ` --for ${purpose}`).join('')}`,
  env: (name: string) => `steward project set --env ${name}=<value>`,
  copy: (name: string) => `steward project set --copy ${name}`,
};

export async function secretsIn(collections: SavedCollection[], folder: string): Promise<Secret[]> {
  async function all<T>(namespace: string): Promise<T[]> {
    const records: T[] = [];
    for (const saved of collections.filter(({ database, name }) => `${database}.${name}` === namespace))
      for await (const batch of batchesOf(folder, saved)) records.push(...(batch as T[]));
    return records;
  }
  const projects = await all<Project>('steward_git.projects');
  const webhooks = await all<Webhook>('steward_agent_registry.webhooks');

  return projects.flatMap(({ _id, cluster, settings, sealed }) => {
    const owner = cluster === 'default' ? settings.name : `${settings.name} in the cluster ${cluster}`;
    return [
      ...sealed.map(({ kind, name, value, purposes }) => ({
        value,
        label: `${_id}/${kind}/${name}`,
        description: `${owner}: ${commands[kind](name, purposes)}`,
      })),
      ...webhooks
        .filter(({ projectId }) => projectId === _id)
        .map(({ _id: id, origin, sealedUrl }) => ({
          value: sealedUrl,
          label: `the URL of ${id}`,
          description: `${owner}: steward webhook remove ${id}, then steward webhook add with the URL at ${origin}`,
        })),
    ];
  });
}
