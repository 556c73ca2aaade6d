import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { lockfileFormat } from '@steward/package-files';
import { parse, stringify } from 'smol-toml';
import { askEach, inScratch, readSettings, readText, run } from '../tools';
import { boundsOf, compare } from '../versions';
import { dependantsIn, type Manager, type Package } from './manager';

const CRATES_IO = 'registry+https://github.com/rust-lang/crates.io-index';

/** The lockfile then says crates.io of all that the other registry serves, which may include private crates. */
async function isCratesIoReplaced(folder: string): Promise<boolean> {
  const [home, names] = [process.env.CARGO_HOME ?? join(homedir(), '.cargo'), ['config', 'config.toml']];
  const texts = await readSettings(
    folder,
    names.map((it) => `.cargo/${it}`),
    names.map((it) => join(home, it)),
  );
  type Sources = Record<string, { 'replace-with'?: string } | undefined> | undefined;
  return texts.some((text) => (parse(text).source as Sources)?.['crates-io']?.['replace-with']);
}

export async function cargoManager(lockfile: string): Promise<Manager> {
  const [folder, format] = [dirname(lockfile), lockfileFormat(lockfile)];
  const cargo = (args: string[], env?: Record<string, string>) => run(folder, 'cargo', args, { env });
  if (!existsSync(lockfile)) await cargo(['generate-lockfile']);
  const { packages: members } = JSON.parse(await cargo(['metadata', '--no-deps', '--format-version=1'])) as {
    packages: { manifest_path: string }[];
  };

  const isReplaced = await isCratesIoReplaced(folder);

  async function read(path = lockfile): Promise<Package[]> {
    const { pins, choices } = format.read(await readText(path));
    // Only the project's own crates are named without a version.
    const direct = new Set(choices.flatMap((it) => (it.by.includes(' ') ? [] : idOf(it))));
    return pins.flatMap(({ name, version, source: quoted }) => {
      const source = JSON.parse(quoted) as string;
      const registry = source === CRATES_IO ? undefined : source.replace(/^registry\+/, '');
      const isDirect = direct.has(idOf({ name, version }));
      return /^(registry|sparse)\+/.test(source)
        ? {
            name,
            version,
            registry,
            isDirect,
            isPrivate: isReplaced || registry !== undefined,
            mayBeMirrored: !registry,
          }
        : [];
    });
  }

  const known = new Map<string, Promise<string>>();

  /** Cargo lists no versions, so a crate that needs only this one is resolved, with the project's settings. */
  function newest({ name, registry }: Package, range: string, env?: Record<string, string>): Promise<string> {
    const need = {
      version: range,
      'default-features': false,
      ...(registry && { 'registry-index': registry }),
    };
    const manifest = stringify({
      package: { name: 'steward-probe', version: '0.0.0' },
      lib: { path: 'lib.rs' },
      workspace: {},
      dependencies: { [name]: need },
    });
    const answer =
      known.get(manifest) ??
      inScratch(async (scratch) => {
        await writeFile(join(scratch, 'Cargo.toml'), manifest);
        await cargo(['generate-lockfile', '--manifest-path', join(scratch, 'Cargo.toml')], env);
        return (await read(join(scratch, 'Cargo.lock'))).find(({ isDirect }) => isDirect)?.version ?? '';
      });
    known.set(manifest, answer);
    return answer;
  }

  const latest = (crate: Package) => newest(crate, boundsOf(crate.version, 'minor')[0]);

  return {
    ecosystem: 'crates.io',
    files: [lockfile, join(folder, 'Cargo.toml'), ...members.map((it) => it.manifest_path)],
    read,
    dependants: (ids) => dependantsIn(lockfile, ids),
    latest: (packages) => askEach(packages, latest),

    async move(packages, level) {
      const precise = level === 'patch' ? packages.filter(({ isDirect }) => isDirect) : [];
      const free = packages.filter((crate) => !precise.includes(crate));
      await cargo([
        'update',
        ...(free.length > 0 ? free.map((it) => `--package=${specOf(it)}`) : ['--workspace']),
      ]);
      for (const crate of precise) {
        if (compare(await latest(crate), crate.version) <= 0) continue;
        const env = { CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS: 'fallback' };
        // All of a series may be yanked, and a requirement may forbid the patch. The crate is then reported as outdated.
        await newest(crate, boundsOf(crate.version, level).join(', '), env)
          .then((to) =>
            to === crate.version ? '' : cargo(['update', `--package=${specOf(crate)}`, `--precise=${to}`]),
          )
          .catch(() => undefined);
      }
    },
  };
}

const idOf = ({ name, version }: Pick<Package, 'name' | 'version'>) => `${name}@${version}`;

/** With its source, since a git dependency may have the same name and version. */
function specOf(crate: Package): string {
  const { registry = CRATES_IO } = crate;
  return `${registry}#${idOf(crate)}`;
}
