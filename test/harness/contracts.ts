import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ServiceDefinition } from '@steward/api';
import { root } from './programs';

/** Every service of `proto/`, so that a test over them cannot leave out a new method. */
export async function allServices(): Promise<ServiceDefinition[]> {
  const generated = join(root, 'libs/api/src/gen/steward');
  const files = readdirSync(generated, { recursive: true, encoding: 'utf8' }).filter((it) =>
    it.endsWith('.ts'),
  );
  return (await Promise.all(files.map((file) => import(join(generated, file)))))
    .flatMap((module) => Object.entries(module))
    .flatMap(([name, value]) => (name.endsWith('ServiceDefinition') ? [value as ServiceDefinition] : []));
}

export const isInternal = ({ fullName }: ServiceDefinition) => fullName.startsWith('steward.internal.');
