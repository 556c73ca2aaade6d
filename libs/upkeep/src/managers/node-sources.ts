import type { lockfileFormat } from '@steward/package-files';
import { run } from '../tools';
import type { Package } from './manager';

type Lock = ReturnType<ReturnType<typeof lockfileFormat>['read']>;

/** The host that the tool's settings name for each scope, and for all other packages. */
export type Registries = { default: string } & Partial<Record<string, string>>;

const NPMJS = 'https://registry.npmjs.org';
const PUBLIC = /^registry\.(npmjs\.(org|com)|yarnpkg\.com|npmmirror\.com)$/;
export const isVersion = (text: string) => /^\d+\.\d+\.\d+[\w.+-]*$/.test(text);
const hostOf = (url: string) => URL.parse(url)?.host ?? url;

export async function readRegistries(folder: string, tool: string, isPnpm: boolean): Promise<Registries> {
  const settings = await (isPnpm ? pnpmSettings : npmSettings)(folder, tool);
  const hosts = settings.flatMap(([key, url]) => {
    const [match, scope = 'default'] = /^(?:(@.+):)?registry$/.exec(key) ?? [];
    return match ? [[scope, hostOf(String(url))] as const] : [];
  });
  return { default: hostOf(NPMJS), ...Object.fromEntries(hosts) };
}

type Setting = [key: string, value: unknown];

/** As JSON, npm would leave out an address that holds a login. */
async function npmSettings(folder: string, tool: string): Promise<Setting[]> {
  const [listed = ''] = (await run(folder, `${tool} config list --json=false`)).split('; "publishConfig"');
  return [...listed.matchAll(/^(\S+) = "(.*)"/gm)].map(([, key = '', value]) => [key, value]);
}

async function pnpmSettings(folder: string, tool: string): Promise<Setting[]> {
  const listed = await run(folder, `${tool} config list --json 2>&1`);
  // pnpm then goes on without the whole file, and would ask the public registry for every package.
  const [, variable] = /Failed to replace env in config: \$\{(.*?)\}/.exec(listed) ?? [];
  if (variable)
    throw new Error(
      `pnpm cannot read its settings without the variable ${variable}. Set it, as with: steward secret set ${variable} --for playbook`,
    );
  const { registries = {}, ...settings } = JSON.parse(/^\{[^]*^\}/m.exec(listed)?.[0] ?? listed) as {
    registries?: object;
  };
  const keyOf = (scope: string) => (scope === 'default' ? 'registry' : `${scope}:registry`);
  return [
    ...Object.entries(settings),
    ...Object.entries(registries).map(([scope, url]): Setting => [keyOf(scope), url]),
  ];
}

/** Each locked package under its real name. It is private if the default registry may never have heard of it. */
export function packagesIn({ pins, details }: Lock, registries: Registries): Package[] {
  const isKnown = (host: string) => host === registries.default || PUBLIC.test(host);
  const bundled = new Set(details.flatMap(({ of, field }) => (/^(inBundle|bundled)$/.test(field) ? of : [])));
  const found = pins.flatMap((pin) => {
    const [, name = pin.name, version = pin.version] = /^npm:(.+)@(.+)$/.exec(pin.version) ?? [];
    if (!isVersion(version)) return [];
    const [source, ofScope] = [addressIn(pin.source), registries[/^@[^/]+/.exec(name)?.[0] ?? '']];
    const isFromRegistry = /^https?:/.test(source) && source.replace(/%2f/gi, '/').includes(`/${name}/`);
    const isElsewhere = source !== '' && !(isFromRegistry && isKnown(hostOf(source)));
    const isPrivate = isElsewhere || (ofScope !== undefined && !isKnown(ofScope));
    const mayBeMirrored = isElsewhere && isFromRegistry && isKnown(ofScope ?? registries.default);
    const registry = isFromRegistry ? hostOf(source) : undefined;
    const isBundled = bundled.has(`${pin.name} ${pin.version}`);
    return { name, version, isDirect: false, registry, isPrivate, mayBeMirrored, isBundled };
  });
  // The lockfile does not say where a bundled package came from.
  const hasPrivate = found.some(({ isPrivate }) => isPrivate);
  return found.map(({ isBundled, ...it }) => (isBundled && hasPrivate ? { ...it, isPrivate: true } : it));
}

/** npm records an address, and pnpm a table, which is empty for a package at its usual place in a registry. */
function addressIn(source: string): string {
  if (!source.startsWith('{')) return source;
  const { tarball, ...rest } = JSON.parse(source) as { tarball?: string };
  return tarball ?? (Object.keys(rest).length > 0 ? source : '');
}

/** An update looks each package up where the settings say, wherever it was locked from. */
export function refusePublicLookups(packages: Package[], registries: Registries): void {
  const stray = packages.find(
    ({ name, mayBeMirrored }) =>
      mayBeMirrored && PUBLIC.test(registries[/^@[^/]+/.exec(name)?.[0] ?? ''] ?? registries.default),
  );
  if (stray)
    throw new Error(
      `${stray.name} was locked from ${stray.registry}, but would be looked up in the public registry. Name its registry in .npmrc.`,
    );
}
