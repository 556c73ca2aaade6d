import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InvalidInputError } from '@steward/api';
import { extract } from 'tar';
import { z } from 'zod';

/** Where a deployment keeps its primary data. */
export interface Storage {
  mongodbUrl: string;
  /** The git service's. */
  dataDir: string;
  secretKey?: string;
  /** Set for a local stack, whose key is a file. Other stacks are given theirs. */
  local?: { keyFile: string; setSecretKey: (key: string) => void };
}

export interface Summary {
  file: string;
  createdAt: Date;
  projects: number;
  records: number;
  notes: string[];
}

export const FORMAT = 2;
const name = z.string().regex(/^\w[\w-]*$/);

const manifest = z.object({
  format: z.literal([1, FORMAT]),
  createdAt: z.coerce.date(),
  /** Tells whether a key is the one that the secrets were encrypted with. */
  keyDigest: z.string().optional(),
  /** Where a local stack had that key. */
  keyFile: z.string().optional(),
  host: z.string().optional(),
  collections: z.array(
    z.object({
      database: name.startsWith('steward_'),
      name,
      count: z.number(),
      indexes: z.array(
        z.looseObject({ key: z.record(z.string(), z.union([z.number(), z.literal('text')])) }),
      ),
    }),
  ),
  projectIds: z.array(name),
});
export type Manifest = z.output<typeof manifest>;
export type SavedCollection = Manifest['collections'][number];

export const paths = {
  manifest: 'manifest.json',
  key: 'secret-key',
  collection: ({ database, name }: Pick<SavedCollection, 'database' | 'name'>) => `${database}.${name}.bson`,
};

export function summarise(
  file: string,
  { createdAt, projectIds, collections }: Manifest,
  notes: string[],
): Summary {
  const records = collections.reduce((sum, { count }) => sum + count, 0);
  return { file, createdAt, projects: projectIds.length, records, notes };
}

export async function unpack(file: string, folder: string): Promise<Manifest> {
  const refuse = (problem: string) => new InvalidInputError(`${file} cannot be restored: ${problem}`);
  let content: unknown;
  try {
    // Otherwise it would go on writing after a failure.
    extract({
      file,
      sync: true,
      cwd: folder,
      strict: true,
      preserveOwner: false,
      maxDecompressionRatio: Infinity,
      filter: (_, entry) => 'type' in entry && entry.type === 'File',
    });
    content = JSON.parse(await readFile(join(folder, paths.manifest), 'utf8').catch(() => 'null'));
  } catch (error) {
    throw refuse((error as Error).message);
  }
  const format = z.object({ format: z.number() }).safeParse(content).data?.format;
  if (format === undefined) throw refuse('it is not a backup of Steward');
  if (format > FORMAT)
    throw refuse(`it has format ${format}, and this Steward reads up to ${FORMAT}. Upgrade Steward.`);
  const { data, error } = manifest.safeParse(content);
  if (error) throw refuse(`its manifest is damaged: ${z.prettifyError(error)}`);
  return data;
}
