import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { lockfileFormat, requirementName } from '@steward/package-files';
import { readSettings, readText, run } from '../tools';
import { boundsOf, compare, isRelease } from '../versions';
import type { Manager, Package } from './manager';
import { isOnPypi, readPyproject, repin } from './python';

interface Source {
  registry?: string;
  editable?: string;
  virtual?: string;
}

export async function uvManager(lockfile: string): Promise<Manager> {
  const folder = dirname(lockfile);
  const readPins = async () =>
    lockfileFormat(lockfile)
      .read(await readText(lockfile))
      .pins.map(({ name, version, source }) => ({ name, version, ...(JSON.parse(source) as Source) }));
  const members = ['.', ...(await readPins()).flatMap((it) => it.editable ?? it.virtual ?? [])];
  const manifests = [...new Set(members.map((it) => join(folder, it, 'pyproject.toml')))].filter(existsSync);

  async function read(): Promise<Package[]> {
    const needs = (await Promise.all(manifests.map(readPyproject))).flatMap(({ all }) => all);
    const direct = new Set(needs.map(requirementName));
    const pins = (await readPins()).filter(({ registry }) => registry?.startsWith('http'));
    return pins.map(({ name, version, registry }) => {
      // The older versions of a package are for older Pythons.
      const isNewest = !pins.some((other) => other.name === name && compare(other.version, version) > 0);
      return {
        name,
        version,
        registry,
        isDirect: isNewest && direct.has(name),
        isPrivate: !isOnPypi(registry),
        mayBeMirrored: true,
      };
    });
  }

  return {
    ecosystem: 'PyPI',
    files: [lockfile, ...manifests],
    read,

    // uv looks a package up in PyPI if no setting names the index that it was locked from.
    async checkSources() {
      const { XDG_CONFIG_HOME = join(homedir(), '.config'), UV_CONFIG_FILE = '' } = process.env;
      const files = [...manifests, UV_CONFIG_FILE, join(XDG_CONFIG_HOME, 'uv/uv.toml'), '/etc/uv/uv.toml'];
      const variables = Object.entries(process.env).filter(([name]) => name.startsWith('UV_'));
      const settings = String([await readSettings(folder, ['uv.toml'], files), variables]);
      for (const { name, registry = '', isPrivate } of await read()) {
        const { host } = new URL(registry);
        if (isPrivate && !settings.includes(host))
          throw new Error(
            `${name} was locked from ${host}, which no setting of uv names, so PyPI could be asked for it. Add that index to pyproject.toml, or set UV_INDEX.`,
          );
      }
    },

    // It names the newest version that suits the project's Pythons, if that is newer.
    async latest(packages) {
      const tree = await run(
        folder,
        'uv tree --outdated --frozen --universal --all-groups --depth 1 --no-cache',
      );
      const lines = [...tree.matchAll(/([\w.-]+)(?:\[.*?\])? v(\S+)(?:.*\(latest: v(\S+?)\))?/g)];
      return packages.map(({ name }) => {
        const named = lines
          .filter((line) => line[1] === name)
          .map(([, , locked = '', newer]) => newer ?? locked);
        return named.sort(compare).at(-1) ?? '';
      });
    },

    async move(packages, level) {
      const locked = await read();
      const upgrades = [...new Set(packages.map(({ name }) => name))].flatMap((name) => {
        const versions = locked.flatMap((it) => (it.name === name ? it.version : [])).sort(compare);
        const [lowest = '', highest = lowest] = [versions[0], versions.at(-1)];
        const range = `${boundsOf(lowest, level)[0]},${boundsOf(highest, level)[1]}`;
        return versions.every(isRelease) ? `--upgrade-package=${name}${range}` : [];
      });
      await repin(manifests, packages, level, () => run(folder, 'uv lock', upgrades).then(read));
      await run(folder, 'uv lock');
    },
  };
}
