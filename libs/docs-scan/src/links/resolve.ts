import { attempt, isWithin, parentOf, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { isPage } from '../folder/folder';
import type { Link } from '../pages/page';
import type { Doubt } from '../report';
import { OFF_SITE } from '../sites/doubts';
import { hasExtension, type Route, type Site } from '../sites/site';

export interface Miss {
  outcome: 'missing' | 'outside' | 'unpublished';
  /** The files that it may have meant. */
  candidates: string[];
  /** On its site. */
  address?: string;
}

/** It is found in several files where versions share an address, and in none where the generator makes the page. */
export type Resolution =
  { outcome: 'found'; files: string[] } | { outcome: 'unchecked'; doubt: Doubt } | Miss;

export interface Target extends Route {
  /** Decoded, and as written. A browser tries both. Empty if there is none. */
  fragments: string[];
}

const TEMPLATE = /^\{|\{[{%]|\$\{|<%|^%[A-Z_]{3,}%|^\$[A-Z_(]/;
const INCLUDED: Doubt = {
  code: 'template',
  reason: 'its page is not published by itself, so it starts from the page that includes it',
};
const IN_SUBMODULE: Doubt = {
  code: 'elsewhere',
  reason: 'it leads into a submodule that is not checked out',
};
const BY_HOST: Doubt = { code: 'elsewhere', reason: 'only some hosts serve the page with this ending' };

const decoded = (text: string) =>
  text.includes('%') ? (attempt(() => decodeURIComponent(text)) ?? text) : text;

/** Undefined if a template or a script fills it in. */
export function splitLink(site: Site, link: Link): Target | undefined {
  const written = link.href ?? link.target;
  const { href, tag } = site.rewrite?.(written) ?? { href: written };
  if (TEMPLATE.test(href)) return undefined;
  const hash = href.indexOf('#');
  const fragment = hash < 0 ? '' : href.slice(hash + 1);
  const path = decoded(href.slice(0, href.search(/[?#]|$/)));
  return {
    path,
    fragments: fragment ? [decoded(fragment), fragment] : [],
    embed: link.embed,
    html: link.html,
    tag,
  };
}

/** By the rules of the page's site. `from` may be a place where the page once was. */
export function resolve(context: Context, site: Site, from: string, route: Route): Resolution {
  if (route.path === '') return { outcome: 'found', files: [from] };
  const { tree, sites } = context;
  const sources = site.sources?.(from, route);
  const files = sources?.files ?? [];
  const file =
    files.find((it) => tree.at(it) === 'file') ??
    (sources?.orFolder ? files.find((it) => tree.at(it) === 'folder') : undefined);
  const isPublished = (path: string) =>
    sources?.anywhere ?? (site.mounts.some(({ folder }) => isWithin(folder, path)) || site.dialect === 'mdx');
  if (file !== undefined && (isPublished(file) || sites.generatorOf(file) === site))
    return { outcome: 'found', files: [file] };

  const byAddress = !sources || sources.orAddress ? resolveAddress(context, site, from, route) : undefined;
  if (byAddress && (byAddress.outcome === 'found' || byAddress.outcome === 'unchecked')) return byAddress;
  const candidates = [...files, ...(byAddress?.candidates ?? [])];
  const address = byAddress?.address;
  // A theme in a submodule has assets, but hardly a page.
  const likely = address === undefined || hasExtension(route.path) ? candidates : candidates.filter(isPage);
  const doubt = likely.some((it) => tree.at(it) === 'unknown')
    ? IN_SUBMODULE
    : site.doubt?.({ ...route, from, address });
  if (doubt) return { outcome: 'unchecked', doubt };
  const isThere =
    candidates.some((it) => tree.at(it) === 'file') ||
    (byAddress && !route.path.startsWith('/') && tree.at(pathOf(parentOf(from), route.path)) === 'file');
  const isOutside = candidates.length > 0 && candidates.every((it) => tree.at(it) === 'outside');
  return {
    outcome: isThere ? 'unpublished' : isOutside ? 'outside' : 'missing',
    candidates: candidates.filter((it) => tree.at(it) !== 'file'),
    address,
  };
}

function resolveAddress({ sites }: Context, site: Site, from: string, { path, tag }: Route): Resolution {
  const routes = sites.routesOf(site);
  const isAbsolute = path.startsWith('/');
  const ending = /(^|\/)\.{0,2}$/.test(path) ? '/' : '';
  const bases = (site.bases ?? ['']).map((it) => pathOf(it)).sort((a, b) => b.length - a.length);
  const belowBase = (full: string) =>
    bases.filter((base) => isWithin(base, full)).map((base) => pathOf(full.slice(base.length)));
  const addresses = (isAbsolute ? [''] : routes.startsOf(from)).flatMap((start) => {
    const address = pathOf(start, path);
    if (isAbsolute && tag !== 'base') return belowBase(address);
    if (!isWithin('..', address)) return [address];
    // A browser goes no higher than the host's top.
    return site.bases ? belowBase(pathOf(site.bases[0] ?? '', address).replace(/^(\.\.(\/|$))+/, '')) : [];
  });

  const matches = addresses.flatMap((it) => routes.find(it + ending, from) ?? []);
  const match = matches.find(({ byHost }) => !byHost);
  if (match) return { outcome: 'found', files: match.files };
  if (matches.length > 0) return { outcome: 'unchecked', doubt: BY_HOST };
  if (!isAbsolute && routes.addressesOf(from).length === 0) return { outcome: 'unchecked', doubt: INCLUDED };
  const [address] = addresses;
  const isOurs =
    !isAbsolute ||
    tag === 'base' ||
    site.addsBase === true ||
    (site.bases && isWithin(bases[0] ?? '', pathOf(path)));
  if (address === undefined || !(isOurs || routes.hasTop(address)))
    return { outcome: 'unchecked', doubt: OFF_SITE };
  return { outcome: 'missing', candidates: routes.guesses(address, from), address };
}
