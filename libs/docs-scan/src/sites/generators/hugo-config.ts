import { nameOf, pathOf } from '@steward/folder';
import type { Tree } from '../../folder/tree';
import { parseData } from '../config/data';
import { entriesOf, get, isPartial, isTable, listOf, merge, textOf, textsOf } from '../config/value';
import type { Mount } from '../site';

const lowerKeys = (value: unknown): unknown =>
  Array.isArray(value)
    ? value.map(lowerKeys)
    : isTable(value)
      ? Object.fromEntries(Object.entries(value).map(([key, it]) => [key.toLowerCase(), lowerKeys(it)]))
      : value;

/** Hugo's settings, with keys in lower case, from its own file and from those in `config/_default`. */
export async function readHugoConfig(tree: Tree, root: string, path: string): Promise<unknown> {
  const folder = pathOf(root, 'config/_default');
  const files = tree
    .names(folder)
    .filter((it) =>
      /^(hugo|config|languages|module|permalinks|markup|taxonomies)(\.[\w-]+)?\.(toml|ya?ml|json)$/.test(it),
    );
  const parts = [path, ...files.map((it) => pathOf(folder, it))].map(async (file) => {
    const [key = '', ...rest] = nameOf(file).split('.');
    const value = lowerKeys(await parseData(file, tree.read(file)));
    if (key === 'hugo' || key === 'config' || (isTable(value) && key in value)) return value;
    return { [key]: rest.length > 1 ? { [rest[0] ?? '']: value } : value };
  });
  return (await Promise.all(parts)).reduce((all, it) => merge(it, all));
}

/** The folders that make up `content`, `static` or `assets`, each with its place in that. */
export function foldersOf(config: unknown, root: string, kind: string): Mount[] {
  const mounted = listOf(get(config, 'module', 'mounts')).flatMap((it) => {
    const [top, ...at] = pathOf(textOf(get(it, 'target')) ?? '').split('/');
    const locales = textsOf(get(it, 'lang') ?? get(it, 'sites', 'matrix', 'languages'));
    const mount = { folder: pathOf(root, textOf(get(it, 'source')) ?? ''), at: at.join('/') };
    return top !== kind ? [] : locales.length === 0 ? mount : locales.map((locale) => ({ ...mount, locale }));
  });
  if (mounted.length > 0) return mounted;
  const key = `${kind.replace(/s$/, '')}dir`;
  // With an empty `contentDir`, Hugo builds no page: neither from `content` nor from the site's top.
  const namesIn = (value: unknown) => textsOf(value).filter((it) => it !== '' || kind !== 'content');
  const own = entriesOf(get(config, 'languages')).flatMap(([locale, it]) =>
    namesIn(get(it, key)).map((folder) => ({ folder: pathOf(root, folder), locale })),
  );
  const shared = get(config, key);
  return [
    ...own,
    ...namesIn(shared === undefined || isPartial(shared) ? kind : shared).map((it) => ({
      folder: pathOf(root, it),
    })),
  ].filter((it, index, all) => all.findIndex(({ folder }) => folder === it.folder) === index);
}
