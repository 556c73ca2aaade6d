import { ancestorsOf, isWithin, parentOf, pathOf } from '@steward/folder';
import { isPage } from '../folder/folder';
import { splitFrontMatter } from '../pages/front-matter';
import type { Matter } from '../pages/page';
import type { Mount, Site, Surroundings } from './site';

interface Served {
  address: string;
  /** Unset for a redirect, and for a page that the generator makes itself. */
  file?: string;
  isFallback?: boolean;
}

const PAGE_ENDINGS = ['.md', '.mdx', '/index.md', '/index.mdx', '/README.md', '/_index.md', '/page.mdx'];

/** What all spellings of an address share. */
const keyOf = (address: string) =>
  pathOf(address.replace(/(^|\/)index(\.html)?$|\.html$/, '')).normalize('NFC');
const isFolder = (address: string) => /(^|\/)(index\.html)?$/.test(address);
/** Every host serves `a/` and `a.html` as `a`. Only some serve one as the other. */
const agree = (served: string, asked: string) =>
  isFolder(served)
    ? isFolder(asked) || !asked.endsWith('.html')
    : !served.endsWith('.html') || !isFolder(asked);
const within = (folder: string, path: string) => path.slice(folder === '' ? 0 : folder.length + 1);

/** What a site serves where. Addresses start at the site's base, with no slash before them. */
export class Routes {
  readonly #mounts = new Map<string, Mount[]>();
  readonly #addresses = new Map<string, string[]>();
  #table: Map<string, Served[]> | undefined;
  #tops: Set<string | undefined> | undefined;

  constructor(
    private readonly site: Site,
    private readonly surroundings: Surroundings,
  ) {
    for (const mount of site.mounts.filter(({ pages, isFallback }) => pages && !isFallback))
      this.#mounts.set(mount.folder, [...(this.#mounts.get(mount.folder) ?? []), mount]);
  }

  /** Those of the nearest folder. */
  mountsOf(file: string): Mount[] {
    return (
      ancestorsOf(file)
        .map((it) => this.#mounts.get(it))
        .find(Boolean) ?? []
    );
  }

  /** The file need not be there. */
  addressesOf(file: string): string[] {
    let all = this.#addresses.get(file);
    if (!all)
      this.#addresses.set(file, (all = this.mountsOf(file).flatMap((it) => this.#addressesIn(it, file))));
    return all;
  }

  /** What a page's relative links start from. One with no address is taken to be where its file is. */
  startsOf(page: string): string[] {
    const own = this.addressesOf(page).map((it) => (it.endsWith('/') ? pathOf(it) : parentOf(it)));
    return own.length > 0
      ? own.slice(0, 1)
      : this.mountsOf(page).map(({ folder, at = '' }) => pathOf(at, within(folder, parentOf(page))));
  }

  /** The files that may be served at an address to a reader of `from`. `byHost` if only some hosts would. */
  find(address: string, from: string): { files: string[]; byHost?: true } | undefined {
    const { tree } = this.surroundings;
    const all = this.#served().get(keyOf(address)) ?? [];
    const exact = all.filter((it) => agree(it.address, address));
    const locale = this.#localeOf(from);
    const ranks = [locale, undefined].map((wanted) =>
      exact.filter(({ file, isFallback }) => file && !isFallback && this.#localeOf(file) === wanted),
    );
    const best = [...ranks, exact].find((it) => it.length > 0);
    if (best) return { files: best.flatMap(({ file }) => file ?? []) };
    // Git may not know of a file.
    const file = this.guesses(address, from).find(
      (it) =>
        tree.at(it) === 'file' &&
        (!this.#isPage(it) ||
          this.addressesOf(it).some((own) => keyOf(own) === keyOf(address) && agree(own, address))),
    );
    if (file !== undefined) return { files: [file] };
    return all.length > 0 ? { files: [], byHost: true } : undefined;
  }

  /** The files that would usually be served at an address. */
  guesses(address: string, from: string): string[] {
    const [path, key, own] = [pathOf(address), keyOf(address), this.#localeOf(from)];
    return this.site.mounts.flatMap(({ folder, at = '', pages, copies, locale, isFallback }) => {
      if (
        !isWithin(at, path) ||
        isFallback ||
        (pages && locale !== undefined && own !== undefined && locale !== own)
      )
        return [];
      const [file, stem] = [pathOf(folder, within(at, path)), pathOf(folder, within(at, key))];
      const asPage = PAGE_ENDINGS.map((it) => pathOf(stem + it)).filter(
        (it) => pages?.test(it) && isWithin(folder, it),
      );
      return [...asPage, ...(copies ? [file, `${file}.html`, pathOf(file, 'index.html')] : [])];
    });
  }

  /** Whether anything is served below an address's first folder. */
  hasTop(address: string): boolean {
    const [top = ''] = address.split('/');
    this.#tops ??= new Set([...this.#served().keys()].map((it) => it.split('/')[0]));
    return (
      this.#tops.has(top) ||
      this.site.mounts.some(
        ({ folder, copies }) => copies && this.surroundings.tree.at(pathOf(folder, top)) === 'folder',
      )
    );
  }

  #isPage(file: string): boolean {
    return (
      this.mountsOf(file).some(({ pages }) => pages?.test(file)) &&
      !this.site.mounts.some((it) => !it.pages && it.at === undefined && isWithin(it.folder, file))
    );
  }

  #localeOf(file: string): string | undefined {
    return /\.([a-z]{2}(?:-\w+)?)\.mdx?$/.exec(file)?.[1] ?? this.mountsOf(file)[0]?.locale;
  }

  #matterOf(file: string): Matter {
    const { outline, tree } = this.surroundings;
    if (isPage(file)) return outline(file)?.matter ?? {};
    return (
      (/\.(html?|mdoc|adoc)$/.test(file) &&
        splitFrontMatter(tree.read(file)?.replaceAll('\r', '') ?? '').matter) ||
      {}
    );
  }

  #addressesIn(mount: Mount, file: string): string[] {
    if (!mount.pages?.test(file)) return [];
    const stem = within(mount.folder, file).replace(/\.\w+$/, '');
    return (mount.addresses?.(stem, this.#matterOf(file), file) ?? []).map((own) => {
      const address = pathOf(own.startsWith('/') ? '' : (mount.at ?? ''), own);
      return address !== '' && (own === '' || own.endsWith('/')) ? `${address}/` : address;
    });
  }

  #served(): Map<string, Served[]> {
    if (this.#table) return this.#table;
    const table = new Map<string, Served[]>();
    const add = (served: Served) =>
      table.set(keyOf(served.address), [...(table.get(keyOf(served.address)) ?? []), served]);
    const { site, surroundings } = this;
    for (const file of new Set([...this.#mounts.keys()].flatMap(surroundings.filesIn))) {
      const addresses = this.addressesOf(file);
      for (const address of addresses) add({ address, file });
      const aliases =
        site.aliasKey && addresses.length > 0 ? (this.#matterOf(file)[site.aliasKey]?.split('\n') ?? []) : [];
      const [own = ''] = addresses;
      // Generators differ in where an alias starts.
      for (const alias of aliases)
        for (const start of ['', parentOf(pathOf(own)), own.split('/')[0] ?? ''])
          add({ address: keyOf(pathOf(start, alias)) });
    }
    for (const mount of site.mounts.filter(({ isFallback }) => isFallback))
      for (const file of surroundings.filesIn(mount.folder))
        for (const address of this.#addressesIn(mount, file)) add({ address, file, isFallback: true });
    for (const address of site.extraAddresses?.() ?? []) add({ address: keyOf(address) });
    return (this.#table = table);
  }
}
