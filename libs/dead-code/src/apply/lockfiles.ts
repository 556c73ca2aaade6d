import type { Document } from 'yaml';
import { DEPENDENCY_SECTIONS, fieldsOf, type Package } from '../project/packages';
import { CleanupError } from '../report';

// pnpm and Yarn 1 ask the registry about the other dependencies before they drop one, so these edit their lockfiles.

/** What `gone` leads to and `kept` does not. */
function orphansOf(gone: string[], kept: string[], next: (key: string) => string[]): Set<string> {
  const closure = (starts: string[]) => {
    const found = new Set(starts);
    for (const key of found) for (const it of next(key)) found.add(it);
    return found;
  };
  const needed = closure(kept);
  return new Set([...closure(gone)].filter((key) => !needed.has(key)));
}

const entriesOf = (owner: unknown, sections: string[]) =>
  sections.flatMap((section) => Object.entries(fieldsOf(fieldsOf(owner)[section])));

const REMOVABLE = ['dependencies', 'devDependencies'];
const LOCKED = [...REMOVABLE, 'optionalDependencies'];

/** `importer` is the package's folder, from that of the lockfile. */
export async function prunePnpmLock(text: string, importer: string, name: string): Promise<string> {
  const { parseAllDocuments } = await import('yaml');
  const documents = parseAllDocuments(text);
  const document = documents.at(-1);
  if (!document || document.errors.length > 0)
    throw new CleanupError(
      'pnpm-lock.yaml is not valid YAML, so nothing was removed. `pnpm install` repairs it.',
    );
  prunePnpm(document, importer || '.', name);
  const pruned = documents.map((it) => it.toString({ lineWidth: 0, flowCollectionPadding: false })).join('');
  return text.includes('\r\n') ? pruned.replace(/\r?\n/g, '\r\n') : pruned;
}

function prunePnpm(document: Document, importer: string, name: string): void {
  const read = () => fieldsOf(document.toJS());
  const importersOf = (lock: Record<string, unknown>) =>
    lock.importers ? fieldsOf(lock.importers) : { '.': lock };
  const before = read();
  // Before version 9, `packages` also held what `snapshots` does.
  const table = before.snapshots ? 'snapshots' : 'packages';
  const snapshots = fieldsOf(before[table]);
  const keysOf = (entries: [string, unknown][]) =>
    entries.flatMap(([alias, it]) => {
      const version = String(fieldsOf(it).version ?? it);
      return (
        [`${alias}@${version}`, `/${alias}@${version}`, `/${alias}/${version}`, version].find(
          (key) => key in snapshots,
        ) ?? []
      );
    });
  const remove = (...path: string[]) => {
    if (!document.hasIn(path)) return;
    document.deleteIn(path);
    const parent = path.slice(0, -1);
    const isEmpty = Object.keys(parent.reduce((it, key) => fieldsOf(it[key]), read())).length === 0;
    if (isEmpty && parent.length > 0 && parent.at(-2) !== 'importers') remove(...parent);
  };

  const gone = entriesOf(importersOf(before)[importer], REMOVABLE).filter(([it]) => it === name);
  for (const section of [...REMOVABLE, 'specifiers'])
    remove(...(before.importers ? ['importers', importer] : []), section, name);
  const kept = Object.values(importersOf(read())).flatMap((it) => entriesOf(it, LOCKED));
  const orphans = orphansOf(keysOf(gone), keysOf(kept), (key) => keysOf(entriesOf(snapshots[key], LOCKED)));

  const packageOf = (key: string) => key.replace(/\(.*/, '');
  const left = new Set(Object.keys(snapshots).flatMap((key) => (orphans.has(key) ? [] : packageOf(key))));
  for (const key of orphans) {
    if (/^[^(]*\(patch_hash=/.test(key) && !left.has(packageOf(key)))
      throw new CleanupError(
        `${packageOf(key)} would go with ${name}, and pnpm has a patch for it. Remove the patch first.`,
      );
    document.deleteIn([table, key]);
    if (table === 'snapshots' && !left.has(packageOf(key))) document.deleteIn(['packages', packageOf(key)]);
  }
  if (left.size === 0) for (const section of ['packages', 'snapshots']) document.delete(section);

  const catalogsOf = (entries: [string, unknown][]) =>
    entries.flatMap(([alias, it]) => {
      const catalog = alias === name ? /^catalog:(.*)/.exec(String(fieldsOf(it).specifier))?.[1] : undefined;
      return catalog === undefined ? [] : catalog || 'default';
    });
  for (const catalog of catalogsOf(gone))
    if (!catalogsOf(kept).includes(catalog)) remove('catalogs', catalog, name);
}

/** `before` and `after` are the manifests of the workspace. */
export function pruneYarnLock(
  text: string,
  before: Package['manifest'][],
  after: Package['manifest'][],
): string {
  const unquote = (word: string) => word.replaceAll('"', '');
  const blocks = text.split(/^(?=[^\s#])/m).map((block) => ({
    block,
    patterns: /^([^\s#].*):\r?$/m.exec(block)?.[1]?.split(', ') ?? [],
    needs: [...block.matchAll(/^ {4}(\S+) (.*?)\r?$/gm)].map(([, name = '', range = '']) =>
      unquote(`${name}@${range}`),
    ),
  }));
  const needs = new Map(blocks.flatMap((it) => it.patterns.map((pattern) => [unquote(pattern), it.needs])));
  const patternsOf = (manifests: Package['manifest'][]) =>
    manifests
      .flatMap((it) => entriesOf(it, [...DEPENDENCY_SECTIONS, 'resolutions']))
      .map(([name, range]) => `${name}@${String(range)}`);
  const orphans = orphansOf(patternsOf(before), patternsOf(after), (pattern) => needs.get(pattern) ?? []);
  return blocks
    .map(({ block, patterns }) => {
      const left = patterns.filter((pattern) => !orphans.has(unquote(pattern)));
      return left.length === 0 && patterns.length > 0
        ? ''
        : block.replace(patterns.join(', '), () => left.join(', '));
    })
    .join('')
    .replace(/(?<=\S\r?\n)\r?\n$/, '');
}
