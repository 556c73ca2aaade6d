import { parseAllDocuments, stringify } from 'yaml';
import { mapSides, tableOf, textOf, type Table } from '../three-way';
import { detailsOf, mergeLoosely, unite, viaCorepack, WHOLE_FILE, type Format } from './format';

const NEEDS = ['dependencies', 'devDependencies', 'optionalDependencies'];
const PARTS = ['importers', 'packages', 'snapshots'];
const DERIVED = ['dev', 'optional', 'transitivePeerDependencies', 'deprecated', 'engines'];
const DERIVED_AT_TOP = ['lockfileVersion', 'packageExtensionsChecksum', 'pnpmfileChecksum', 'time'];

/** The project's lock is the last document. One before it locks pnpm itself. */
function parse(text: string): Table[] {
  return parseAllDocuments(text, { uniqueKeys: false }).map((document) => {
    const [error] = document.errors;
    if (error) throw error;
    return tableOf(document.toJS());
  });
}

const entriesOf = (value: unknown) =>
  Object.entries(tableOf(value)).map(([key, entry]) => [key, tableOf(entry)] as const);
const withoutPeers = (version: string) => version.replace(/\(.*/, '');

export const pnpm: Format = {
  read(text) {
    const documents = parse(text);
    const format = textOf(documents.at(-1)?.lockfileVersion);
    if (!format) throw new Error('it is from before pnpm 8, or has no lockfileVersion');
    const pins = documents
      .flatMap(({ packages }) => entriesOf(packages))
      .map(([key, { resolution }]) => {
        const [, name = key, version = ''] = /^\/?(@?[^@]+)@(.*)$/.exec(withoutPeers(key)) ?? [];
        const { integrity, ...source } = tableOf(resolution);
        return {
          name,
          version,
          source: JSON.stringify(source),
          hashes: integrity ? [textOf(integrity)] : [],
        };
      });
    const choices = documents
      .flatMap((lock) => [['.', lock] as const, ...PARTS.flatMap((part) => entriesOf(lock[part]))])
      .flatMap(([key, entry]) =>
        NEEDS.flatMap((kind) => Object.entries(tableOf(entry[kind]))).map(([name, value]) => ({
          by: key === '.' ? 'the project' : withoutPeers(key),
          name,
          version: withoutPeers(textOf(value) || textOf(tableOf(value).version)),
        })),
      );
    const details = documents.flatMap((lock) => [
      ...detailsOf(WHOLE_FILE, lock, [...PARTS, ...NEEDS, ...DERIVED_AT_TOP]),
      ...PARTS.flatMap((part) => entriesOf(lock[part])).flatMap(([key, entry]) =>
        detailsOf(withoutPeers(key), entry, ['resolution', ...NEEDS, ...DERIVED]),
      ),
    ]);
    return { format, pins, choices, details };
  },

  seed(texts) {
    const documents = mapSides(texts, parse);
    const locks = mapSides(documents, (all) => all.at(-1) ?? {});
    const seed = tableOf(mergeLoosely(locks));
    for (const part of ['packages', 'snapshots'].filter((name) => locks.ours[name] ?? locks.theirs[name])) {
      const entries = mapSides(locks, (lock) => new Map<string, unknown>(entriesOf(lock[part])));
      seed[part] = Object.fromEntries(unite(entries, mergeLoosely));
    }
    const first = mergeLoosely(mapSides(documents, (all) => all.at(-2)));
    return (
      (first ? `---\n${stringify(first)}\n---\n` : '') + stringify(seed, { aliasDuplicateObjects: false })
    );
  },

  // Without `--resolution-only`, a lockfile that satisfies the manifests is neither pruned nor written.
  command: () =>
    `${viaCorepack('pnpm')} install --lockfile-only --resolution-only --no-frozen-lockfile --ignore-scripts`,
};
