import { isIP } from 'node:net';
import { isLoopback, parseHost } from '@steward/process';
import { isGeneralHost, isPublicRegistry, isRegistryFile, registriesInFile } from '@steward/registries';
import { readBlobs } from '../chain/blobs';
import type { Mirror } from '../mirror/mirror';

const MOST_HOSTS = 50;
const FILES_AT_ONCE = 50;
const GO_STORAGE = 'storage.googleapis.com:443';
// The files of these folders belong to other projects, or to made-up ones.
const NOT_OURS = /(^|\/)(node_modules|vendor|third[_-]party|testdata|_*fixtures?_*)\//;

/**
 * The registries that a commit's files name, besides the public ones, with notes for the person who ran `init`.
 * Nothing else may call this, since an agent can edit those files.
 */
export async function detectRegistries(mirror: Mirror, commit: string, origin: string) {
  const { stdout } = await mirror.git(['ls-tree', '-rz', commit]);
  const files = [...stdout.matchAll(/100\d+ blob (\w+)\t([^\0]+)\0/g)]
    .map(([, id = '', path = '']) => ({ id, path }))
    .filter(({ path }) => isRegistryFile(path) && !NOT_OURS.test(path))
    .sort((a, b) => a.path.split('/').length - b.path.split('/').length);

  const namedBy = new Map<string, string>();
  for (let at = 0; at < files.length; at += FILES_AT_ONCE) {
    const batch = files.slice(at, at + FILES_AT_ONCE);
    const contents = await readBlobs(
      mirror,
      batch.map(({ id }) => id),
    );
    for (const [index, { path }] of batch.entries()) {
      for (const host of registriesInFile(path, contents[index] ?? Buffer.alloc(0)))
        if (!isPublicRegistry(host) && !namedBy.has(host)) namedBy.set(host, path);
    }
  }

  // An origin such as git@example.com:app.git is no URL.
  const originName = parseHost(origin.replace(/^([^/:]+):(?!\/\/).*/, 'ssh://$1'))?.name;
  const allowHost: string[] = [];
  const notes = [...namedBy].map(([host, path]) => {
    const obstacle = allowHost.length < MOST_HOSTS ? obstacleTo(host, originName) : 'there are too many';
    if (obstacle)
      return `${path} names ${host}, which the sandbox refuses, as ${obstacle}. To allow it: steward project set --allow-host '${host}'`;
    allowHost.push(host);
    return `The sandbox may reach ${host}, a package registry that ${path} names.`;
  });
  if (/\t(.*\/)?go\.sum$/m.test(stdout.replaceAll('\0', '\n'))) {
    allowHost.push(GO_STORAGE);
    notes.push(`The sandbox may reach ${GO_STORAGE}, from which Go's module proxy serves large modules.`);
  }
  return { allowHost, notes };
}

function obstacleTo(host: string, originName: string | undefined): string | undefined {
  const name = parseHost(host)?.name ?? '';
  if (name === originName) return 'the origin is there';
  if (isGeneralHost(host)) return 'anybody can store files there';
  if (isLoopback(name) || isIP(name)) return "it may be one of the runner's own services";
  return undefined;
}
