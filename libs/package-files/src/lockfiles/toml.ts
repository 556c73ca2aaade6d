import { parse, stringify } from 'smol-toml';
import { listOf, mapSides, tableOf, textOf, type Sides, type Table } from '../three-way';
import {
  detailsOf,
  LOCAL,
  mergeLoosely,
  unite,
  WHOLE_FILE,
  type Choice,
  type Detail,
  type Format,
  type Pin,
} from './format';

const packagesOf = (lock: Table) => listOf(lock.package).map(tableOf);
const idOf = ({ name, version }: Table) => `${textOf(name)} ${textOf(version)}`;
/** A file without a hash is known only by where it is. */
const hashesIn = (files: unknown[]) =>
  files.flatMap((file) => (file ? textOf(tableOf(file).hash) || JSON.stringify(file) : []));
const headOf = (text: string) => /^(#.*\n)*/.exec(text)?.[0] ?? '';

const isLocal = ({ source }: Table) =>
  ['editable', 'virtual', 'directory'].some(
    (kind) => kind in tableOf(source) || tableOf(source).type === kind,
  );

function pinOf(entry: Table, source: unknown, hashes: string[]): Pin {
  return {
    name: textOf(entry.name),
    version: isLocal(entry) ? LOCAL : textOf(entry.version),
    source: JSON.stringify(source ?? ''),
    hashes,
  };
}

function detailsIn(lock: Table, exceptAtTop: string[], except: string[]): Detail[] {
  return [
    ...detailsOf(WHOLE_FILE, lock, ['package', ...exceptAtTop]),
    ...packagesOf(lock).flatMap((entry) =>
      detailsOf(isLocal(entry) ? byName(entry) : idOf(entry), entry, [
        'name',
        'version',
        'source',
        ...except,
      ]),
    ),
  ];
}

/** A Python environment has one version of each package. */
const forProject = (pins: Pin[]): Choice[] => pins.map((pin) => ({ ...pin, by: 'the project' }));

/**
 * Both sides' packages, less the versions that one of them replaced. Two versions are rivals if they have one `slotOf`,
 * and the tool would be free to choose the old one.
 */
function unitePackages(
  sides: Sides<Table[]>,
  slotOf: (entry: Table) => string,
  onBoth = mergeLoosely,
): Table[] {
  const keyOf = (entry: Table) => `${idOf(entry)} ${JSON.stringify(entry.source)}`;
  const entries = mapSides(sides, (all) => new Map(all.map((entry) => [keyOf(entry), entry])));
  const slots = mapSides(sides, (all) => new Set(all.map(slotOf)));
  const isReplaced = (key: string, entry: Table) =>
    entries.base.has(key) &&
    (['ours', 'theirs'] as const).some((side) => !entries[side].has(key) && slots[side].has(slotOf(entry)));
  return [...unite<Table>(entries, (both) => tableOf(onBoth(both)))].flatMap(([key, entry]) =>
    isReplaced(key, entry) ? [] : [entry],
  );
}

const byName = ({ name }: Table) => textOf(name);
const rest = (locks: Sides<Table>) => tableOf(mergeLoosely(locks));

export const uv: Format = {
  read(text) {
    const lock = parse(text);
    const pins = packagesOf(lock).map((entry) =>
      pinOf(entry, entry.source, hashesIn([entry.sdist, ...listOf(entry.wheels)])),
    );
    const needs = [
      'dependencies',
      'optional-dependencies',
      'dev-dependencies',
      'metadata',
      'resolution-markers',
    ];
    const details = [
      ...detailsIn(
        lock,
        ['version', 'revision', 'requires-python', 'resolution-markers'],
        ['sdist', 'wheels', ...needs],
      ),
      ...packagesOf(lock).flatMap((entry) =>
        [entry.sdist, ...listOf(entry.wheels)].flatMap((file) =>
          detailsOf(idOf(entry), tableOf(file), ['hash', 'size', 'upload-time']),
        ),
      ),
    ];
    return { format: JSON.stringify(lock.version), pins, choices: forProject(pins), details };
  },

  // Without what each package needs, uv finds the lockfile out of date. It resolves again, preferring its versions.
  seed(texts) {
    const locks = mapSides(texts, (text): Table => parse(text));
    const packages = unitePackages(mapSides(locks, packagesOf), byName).map((entry) =>
      Object.fromEntries(Object.entries(entry).filter(([key]) => !/dependencies$|^metadata$/.test(key))),
    );
    return stringify({ ...rest(locks), package: packages });
  },

  command: () => 'env -u UV_FROZEN -u UV_LOCKED uv lock --no-build',
};

export const poetry: Format = {
  read(text) {
    const lock = parse(text);
    const pins = packagesOf(lock).map((entry) => pinOf(entry, entry.source, hashesIn(listOf(entry.files))));
    const derived = ['description', 'optional', 'category', 'groups', 'markers', 'dependencies', 'extras'];
    const details = detailsIn(lock, ['metadata', 'extras'], ['files', ...derived]);
    return {
      format: textOf(tableOf(lock.metadata)['lock-version']),
      pins,
      choices: forProject(pins),
      details,
    };
  },

  seed(texts) {
    const locks = mapSides(texts, (text): Table => parse(text));
    const metadata = { ...tableOf(rest(locks).metadata), 'content-hash': '' };
    const packages = unitePackages(mapSides(locks, packagesOf), byName);
    return headOf(texts.ours) + stringify({ ...rest(locks), package: packages, metadata });
  },

  // Poetry 1 upgrades everything unless it is told not to, and Poetry 2 has no such flag.
  command: () =>
    `poetry lock --no-interaction $(poetry --version | grep -q 'version 1\\.' && echo --no-update)`,
};

/** The packages of a `Cargo.lock`. Each dependency gets its version, which the file omits if there is only one. */
function cratesOf(lock: Table): Table[] {
  const crates = packagesOf(lock);
  const ids = new Map(crates.map((crate) => [byName(crate), idOf(crate)]));
  return crates.map((crate) => ({
    ...crate,
    dependencies: listOf(crate.dependencies).map((need) => ids.get(textOf(need)) ?? need),
  }));
}

function mergeCrate(sides: Sides<unknown>): Table {
  const needs = mapSides(sides, (crate) => new Set(listOf(tableOf(crate).dependencies)));
  const isKept = (need: unknown) => !needs.base.has(need) || (needs.ours.has(need) && needs.theirs.has(need));
  const dependencies = [...new Set([...needs.ours, ...needs.theirs])].filter(isKept);
  return { ...tableOf(mergeLoosely(sides)), dependencies };
}

export const cargo: Format = {
  read(text) {
    const lock = parse(text);
    const crates = cratesOf(lock);
    const foreign = crates.filter(({ source }) => source);
    const ids = new Set(foreign.map(idOf));
    const choices = crates.flatMap((crate) =>
      listOf(crate.dependencies).flatMap((need) => {
        const [name = '', version = ''] = textOf(need).split(' ');
        return ids.has(`${name} ${version}`)
          ? { by: crate.source ? idOf(crate) : byName(crate), name, version }
          : [];
      }),
    );
    const pins = foreign.map((crate) =>
      pinOf(crate, crate.source, crate.checksum ? [textOf(crate.checksum)] : []),
    );
    return {
      format: JSON.stringify(lock.version ?? 2),
      pins,
      choices,
      details: detailsIn(lock, ['version'], ['checksum', 'dependencies']),
    };
  },

  seed(texts) {
    const locks = mapSides(texts, (text): Table => parse(text));
    // Cargo allows one version of a crate in each compatible range.
    const rangeOf = (crate: Table) =>
      `${byName(crate)} ${crate.source ? (/^(0\.)*\d+/.exec(textOf(crate.version))?.[0] ?? '') : ''}`;
    const packages = unitePackages(mapSides(locks, cratesOf), rangeOf, mergeCrate);
    return headOf(texts.ours) + stringify({ ...rest(locks), package: packages });
  },

  command: () => 'cargo update --workspace',
};
