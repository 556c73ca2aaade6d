import { dirname } from 'node:path';
import { requirementName } from '@steward/package-files';
import { askEach, readText, run } from '../tools';
import type { Manager, Package } from './manager';
import {
  configuredIndexes,
  indexOptionsIn,
  isPyproject,
  onlyAt,
  optionsFor,
  PIP,
  type IndexOption,
} from './pip-indexes';
import { isOnPypi, PIN, readPyproject, repin } from './python';

interface Report {
  install: {
    metadata: { name: string; version: string };
    requested: boolean;
    is_direct: boolean;
    download_info?: { url: string };
  }[];
}

/** The requirements files of one folder, which often share pins, and its `pyproject.toml` if no lockfile has that. */
export function pipManager(files: string[]): Manager {
  const folder = dirname(files[0] ?? '');
  const installable = files.filter((path) => !/constraints[^/]*$|\.in$/.test(path));
  const readAll = async (paths: string[]) => (await Promise.all(paths.map(readText))).join('\n');

  const optionsByName = new Map<string, IndexOption[]>();

  /** What pip would install from each file. It fails if one cannot be installed. */
  async function resolve(): Promise<Package[]> {
    const reports = await askEach(installable, async (path) => {
      const wanted = isPyproject(path)
        ? ['--', ...((await readPyproject(path)).required ?? [])]
        : ['-r', path];
      const command = `${PIP} install --dry-run --ignore-installed --quiet --report -`;
      const env = { PIP_REQUIRE_VIRTUALENV: '0' };
      if (wanted.length === 1) return [];
      const options = await optionsFor(path, files);
      const inherited = (await indexOptionsIn(path)).length > 0 ? [] : options;
      const { install } = JSON.parse(
        await run(folder, command, [...inherited.flat(), ...wanted], { env }),
      ) as Report;
      for (const { metadata, download_info: from } of install) {
        const name = requirementName(metadata.name);
        if (!optionsByName.has(name) || (options.length > 0 && !isOnPypi(from?.url)))
          optionsByName.set(name, options);
      }
      return install;
    });
    // To pip, "direct" is what comes from a path or an address.
    return reports
      .flat()
      .flatMap(({ metadata: { name, version }, requested, is_direct: isForeign, download_info: from }) =>
        isForeign
          ? []
          : {
              name: requirementName(name),
              version,
              isDirect: requested,
              isPrivate: !isOnPypi(from?.url),
              registry: URL.parse(from?.url ?? '')?.host,
            },
      );
  }

  let last: { text: string; packages: Package[] } | undefined;

  return {
    ecosystem: 'PyPI',
    files,

    async read() {
      const text = await readAll(files);
      if (last?.text === text) return last.packages;
      const [pins, resolved] = [pinsIn(text), await resolve()];
      const hasOtherIndex =
        resolved.some(({ isPrivate }) => isPrivate) ||
        (await Promise.all(files.map((path) => optionsFor(path, files)))).flat().length > 0;
      const packages = [
        ...resolved.map(({ name, version, isDirect, isPrivate, registry }) => {
          const own = pins.filter((pin) => pin.name === name);
          const isUnmanaged = own.length === 0 || own.some(({ isHashed }) => isHashed);
          const isCompiledIn = own.length > 0 && own.every(({ isIndirect }) => isIndirect);
          return {
            name,
            version,
            isUnmanaged,
            isPrivate,
            registry,
            mayBeMirrored: true,
            isDirect: isDirect && !isCompiledIn,
          };
        }),
        // These are for other platforms or for extras, so pip cannot try an update of them here.
        ...pins
          .filter(({ name, version }) => !resolved.some((it) => it.name === name && it.version === version))
          .map(({ name, version }) => ({
            name,
            version,
            isDirect: false,
            isUnmanaged: true,
            isPrivate: hasOtherIndex,
            mayBeMirrored: true,
          })),
      ];
      return (last = { text, packages }).packages;
    },

    // Each is looked up where pip found it.
    async latest(packages) {
      const configured = packages.some(({ isPrivate }) => isPrivate) ? await configuredIndexes(folder) : [];
      return askEach(packages, async ({ name, isPrivate, registry }) => {
        const all = optionsByName.get(name) ?? [];
        const { options, env } = onlyAt(isPrivate ? registry : undefined, configured, all);
        const listed = await run(folder, `${PIP} index versions`, [...options.flat(), name], { env });
        return /^\S+ \((.+)\)$/m.exec(listed)?.[1] ?? '';
      });
    },

    move: (packages, level) =>
      repin(files, packages, level, async () => {
        const chosen = await resolve();
        refuseNamesakes(packages, chosen);
        return chosen;
      }),
  };
}

/** pip takes the highest version of all its indexes, and anybody can publish a private package's name on PyPI. */
function refuseNamesakes(before: Package[], chosen: Package[]): void {
  for (const { name, version, registry } of chosen) {
    const old = before.filter((it) => it.name === name);
    const own = old.find(({ isPrivate }) => isPrivate);
    if (own && !old.some((it) => it.registry === registry || it.version === version))
      throw new Error(`pip would take ${name} ${version} from ${registry}, and not from ${own.registry}`);
  }
}

function pinsIn(text: string) {
  // A requirement has the indented lines after it, where pip-compile writes its hashes and who needs it.
  return text.split(/\n(?=\S)/).flatMap((entry) =>
    [...entry.replace(/#.*/g, '').matchAll(PIN)].map(([, name = '', , , version = '']) => ({
      name: requirementName(name),
      version,
      isHashed: entry.includes('--hash'),
      isIndirect: entry.includes('# via') && !/ -r |\((pyproject\.toml|setup\.\w+)\)/.test(entry),
    })),
  );
}
