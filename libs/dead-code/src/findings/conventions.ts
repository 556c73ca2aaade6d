import { ancestorsOf, nameOf, parentOf, pathOf } from '@steward/folder';
import { isConventional } from '../entries/entries';
import { brandOf, isUnderstood } from '../entries/programs';
import type { Graph } from '../graph/graph';
import type { Reach } from '../graph/reach';
import { addTo } from '../project/finder';
import { isAsset, isCode, isJudged, isScript, stemOf, withoutExtension } from '../project/kinds';
import type { Package } from '../project/packages';
import type { Risk } from '../report';
import { isScratch, low } from './doubts';
import type { Loaders } from './loaders';

/** So many assets in a folder of their own may be taken together, as icons are for a sprite. */
const SET = 3;
const SOURCE = /^(src|source|lib|app)$/;
/** The names by which frameworks find a file, whatever it exports. */
const ROLE =
  /^(app|main|root|entry|server|client|worker|background|content|preload|bootstrap|boot|setup|init|global|config|middleware|hooks|routes?|router|layout|page|loading|error|plugin|instrumentation|manifest)([.-](client|server|browser|node))?$/;
const AGE = /^(old|new|legacy|deprecated|backup|bak|copy|orig|unused|v?\d+|module|d|svelte)$/i;
/** Files of these kinds lie beside code without bringing it in. */
const INERT = /\.(md|mdx|txt|json|snap|map|bak|orig|old|flow|lock|ya?ml)$|(^|\/)\.?[^./]*$/;

const suffixOf = (path: string) => /.\.([^.]+)$/.exec(stemOf(path))?.[1];
const firstNameOf = (path: string) => nameOf(path).split('.', 1)[0] ?? '';
const plainOf = (path: string) => withoutExtension(path).replace(/@\dx$/, '');
const isFont = (path: string) => /\.(woff2?|[ot]tf|eot)$/.test(path);
const squeeze = (name: string) => name.replace(/[-_]/g, '').toLowerCase();

function memo<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key) as Value;
}

/**
 * Returns what tells why a file that nothing imports may be loaded by a convention that the scan does not know. Such
 * a file stands out from imported ones by its name, its place or what it exports.
 */
export function conventionDoubts(graph: Graph, reach: Reach, loadersOf: (owner: Package) => Loaders) {
  const { project, packages, finder, entries, incoming } = graph;
  const isImported = (path: string) =>
    reach.has(path) && (incoming.get(path) ?? []).some(({ specifier }) => specifier !== undefined);
  const isUnvisited = memo(
    (folder: string) =>
      !finder.within(folder).some((it) => isCode(it) && reach.has(it) && !isConventional(it)),
  );
  const liveOf = memo((owner: Package) => entries.membersOf(owner).filter((path) => reach.has(path)));
  const suffixesOf = memo((owner: Package) => new Set(liveOf(owner).filter(isImported).map(suffixOf)));
  const stringsOf = memo(
    (owner: Package) => new Set(liveOf(owner).flatMap((it) => project.facts(it).strings ?? [])),
  );
  const tagsOf = memo((owner: Package) => [
    ...new Set(liveOf(owner).flatMap((it) => project.facts(it).tags ?? [])),
  ]);
  const textOf = memo((path: string) => project.read(path) ?? '');
  const othersOf = memo((owner: Package) => {
    const byFolder = new Map<string, string[]>();
    for (const path of entries.membersOf(owner))
      if (!isJudged(path) && !INERT.test(path)) addTo(byFolder, parentOf(path), path);
    return byFolder;
  });

  /** These hold whatever the package depends on, as a host or a global program can load files too. */
  function byName(path: string, owner: Package, unvisited: string[]): string | false | undefined {
    const [suffix, { tools }] = [suffixOf(path), loadersOf(owner)];
    const words = [stemOf(path), ...unvisited.map(nameOf)].flatMap((it) =>
      it.toLowerCase().split(/[._-]|(?:file|rc)$/),
    );
    const tool = words.map((word) => tools.get(word)).find(Boolean);
    const isTop = parentOf(path) === owner.folder;
    const companion = othersOf(owner)
      .get(parentOf(path))
      ?.find(
        (it) => firstNameOf(it) === firstNameOf(path) || (!isTop && /^index\.(?!html)/.test(nameOf(it))),
      );
    const folder = unvisited.find((it) => stringsOf(owner).has(nameOf(it)) && isNearTop(it, owner));
    const name = squeeze(stemOf(path) === 'index' ? nameOf(parentOf(path)) : stemOf(path));
    return (
      (tool && `it is named after ${tool}, which may load it by that name`) ||
      (/^([+$@[(]|_[a-z])/.test(nameOf(path)) && 'its name has a mark by which routers find files') ||
      (suffix !== undefined &&
        !AGE.test(suffix) &&
        !suffixesOf(owner).has(suffix) &&
        `no *.${suffix} file is imported, so a tool may find them by that name`) ||
      (companion && `it may be loaded together with ${companion}`) ||
      (folder && `a string may name its folder, ${folder}`) ||
      (!isScript(path) &&
        tagsOf(owner).some((tag) => tag.endsWith(name)) &&
        'a template has a tag of its name')
    );
  }

  function byPlace(path: string, owner: Package, unvisited: string[]): string | false | undefined {
    const { driver, unknown, hosts, tools } = loadersOf(owner);
    const { exports, reexports, digest, imports = [] } = project.facts(path);
    const names = exports?.map(({ name }) => name);
    // A loader cannot know the names that a file gives its exports, so it takes the default one, or only runs it.
    const isDefault = !names || names.includes('default') || names.includes('config');
    const isLoadable = isDefault || (names.length === 0 && !reexports) || ROLE.test(stemOf(path));
    const [folder, outermost] = [parentOf(path), unvisited.at(-1)];
    const isTop = folder === owner.folder;
    if (isTop && isDefault) return 'it lies beside package.json, where tools look for their settings';
    if (outermost !== undefined && parentOf(outermost) === owner.folder && isLoadable && digest)
      return `nothing imports any file of ${outermost}, which a host or a tool may load`;

    // A framework that the app starts may read a folder, whose files give it a default export or build on its API.
    if (outermost !== undefined && isNearTop(outermost, owner)) {
      const isHost = (name: string) =>
        hosts.includes(name) || (tools.has(brandOf(name)) && !isUnderstood(name));
      const host =
        graph.links.get(path)?.dependencies.find(isHost) ??
        (isDefault && isScript(path) ? hosts[0] : undefined);
      if (host)
        return `nothing imports any file of ${outermost}, which a dependency such as ${host} may load`;
    }

    const isInSight =
      (isTop && finder.within(pathOf(owner.folder, 'src')).length > 0) ||
      (isLoadable && (isTop || (outermost !== undefined && isNearTop(outermost, owner)))) ||
      (isNearTop(path, owner) && ROLE.test(stemOf(path)));
    const isUnbound = (name: string) =>
      entries
        .membersOf(owner)
        .some(
          (it) =>
            it !== path && isCode(it) && new RegExp(`\\b${name.replaceAll('$', '')}\\b`).test(textOf(it)),
        );
    const isDriven =
      driver !== undefined &&
      (isLoadable ||
        isTop ||
        outermost !== undefined ||
        imports.some(({ specifier }) => brandOf(specifier) === brandOf(driver)) ||
        names.some(isUnbound));
    return unknown && (isInSight || isDriven) && `${unknown} may load it, by conventions that are not known`;
  }

  function ofAsset(path: string, owner: Package): string | false | undefined {
    const { driver, unknown, foreign } = loadersOf(owner);
    if (!driver && incoming.has(path)) return undefined;
    const beside = finder.within(parentOf(path));
    const isApart = !beside.some((it) => reach.has(it));
    const original = beside.find(
      (it) => it !== path && reach.has(it) && !isFont(it) && plainOf(it) === plainOf(path),
    );
    const loader =
      driver ??
      (foreign && !beside.some(isImported) ? foreign : isApart && beside.length >= SET ? unknown : undefined);
    return (
      (loader && `${loader} may load it, by conventions that are not known`) ||
      (original && isAsset(original) && `it may be the source of ${original}, or stand in for it`) ||
      (stringsOf(owner).has(stemOf(path)) && isApart && `a string may name it, "${stemOf(path)}"`)
    );
  }

  return (path: string): Risk[] => {
    if (isScratch(path) || entries.skipped.has(path)) return [];
    const owner = packages.of(path);
    const unvisited = ancestorsOf(path).filter(
      (folder) => folder.length > owner.folder.length && !SOURCE.test(nameOf(folder)) && isUnvisited(folder),
    );
    const why = isAsset(path)
      ? ofAsset(path, owner)
      : byName(path, owner, unvisited) || byPlace(path, owner, unvisited);
    return why ? [low('unknown-loader', why, true)] : [];
  };
}

/** Directly in the package's folder, or in its source folder. */
function isNearTop(path: string, owner: Package): boolean {
  const folder = parentOf(path);
  return folder === owner.folder || (SOURCE.test(nameOf(folder)) && parentOf(folder) === owner.folder);
}
