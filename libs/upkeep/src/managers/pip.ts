import { existsSync } from 'node:fs';
import { basename, dirname, resolve as resolvePath } from 'node:path';
import { requirementName } from '@steward/package-files';
import { askEach, readText, run } from '../tools';
import type { Manager, Package } from './manager';
import { isOnPypi, PIN, readPyproject, repin } from './python';

interface Report {
  install: {
    metadata: { name: string; version: string };
    requested: boolean;
    is_direct: boolean;
    download_info?: { url: string };
  }[];
}

const PIP = 'python3 -m pip';
const INDEX_OPTION =
  /^[ \t]*(?:(-i|-f|--(?:extra-)?index-url|--find-links|--trusted-host)[ =]*(\S+)|(--no-index))/gm;
const INCLUDE = /^[ \t]*(?:-r|-c|--requirement|--constraint)[ =]*(\S+)/gm;
const isPyproject = (path: string) => basename(path) === 'pyproject.toml';

/** The options that say where a file's packages come from, with those of the files that it includes. */
async function indexOptionsIn(path: string, seen = new Set<string>()): Promise<string[]> {
  if (seen.has(path) || isPyproject(path) || !existsSync(path)) return [];
  seen.add(path);
  const text = (await readText(path)).replace(
    /\$\{(\w+)\}/g,
    (written, name: string) => process.env[name] ?? written,
  );
  const options: string[] = [];
  for (const [, other = ''] of text.matchAll(INCLUDE))
    options.push(...(await indexOptionsIn(resolvePath(dirname(path), other), seen)));
  for (const [, flag = '', value = '', alone] of text.matchAll(INDEX_OPTION)) {
    const beside = resolvePath(dirname(path), value);
    options.push(...(alone ? [alone] : [flag, existsSync(beside) ? beside : value]));
  }
  return options;
}

/** The requirements files of one folder, which often share pins, and its `pyproject.toml` if no lockfile has that. */
export function pipManager(files: string[]): Manager {
  const folder = dirname(files[0] ?? '');
  const installable = files.filter((path) => !/constraints[^/]*$|\.in$/.test(path));
  const readAll = async (paths: string[]) => (await Promise.all(paths.map(readText))).join('\n');

  /** A file that names no index is installed beside `requirements.txt`, and so from that one's. */
  async function optionsFor(path: string): Promise<string[]> {
    const own = await indexOptionsIn(path);
    return own.length > 0 ? own : indexOptionsIn(resolvePath(folder, 'requirements.txt'));
  }
  const optionsByName = new Map<string, string[]>();

  /** What pip would install from each file. It fails if one cannot be installed. */
  async function resolve(): Promise<Package[]> {
    const reports = await askEach(installable, async (path) => {
      const wanted = isPyproject(path)
        ? ['--', ...((await readPyproject(path)).required ?? [])]
        : ['-r', path];
      const command = `${PIP} install --dry-run --ignore-installed --quiet --report -`;
      const env = { PIP_REQUIRE_VIRTUALENV: '0' };
      if (wanted.length === 1) return [];
      const options = await optionsFor(path);
      const inherited = (await indexOptionsIn(path)).length > 0 ? [] : options;
      const { install } = JSON.parse(
        await run(folder, command, [...inherited, ...wanted], { env }),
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
          : { name: requirementName(name), version, isDirect: requested, isPrivate: !isOnPypi(from?.url) },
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
        (await Promise.all(files.map(optionsFor))).flat().length > 0;
      const packages = [
        ...resolved.map(({ name, version, isDirect, isPrivate }) => {
          const own = pins.filter((pin) => pin.name === name);
          const isUnmanaged = own.length === 0 || own.some(({ isHashed }) => isHashed);
          const isCompiledIn = own.length > 0 && own.every(({ isIndirect }) => isIndirect);
          return {
            name,
            version,
            isUnmanaged,
            isPrivate,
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
    latest: (packages) =>
      askEach(packages, async ({ name }) => {
        const listed = await run(folder, `${PIP} index versions`, [...(optionsByName.get(name) ?? []), name]);
        return /^\S+ \((.+)\)$/m.exec(listed)?.[1] ?? '';
      }),

    move: (packages, level) => repin(files, packages, level, resolve),
  };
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
