import { isWithin } from '@steward/folder';
import type { Context } from '../context';
import { isPage } from '../folder/folder';
import { essenceOf } from '../folder/tree';
import { readChanges, type Change } from '../history/changes';
import { headingRenames } from '../history/headings';
import { historyMemory } from '../history/memory';
import { movesIn, type Moves } from '../history/moves';
import type { Link } from '../pages/page';
import type { Route } from '../sites/site';
import type { Anchors } from './anchors';
import type { Fault, Judge } from './judge';
import { resolve } from './resolve';
import { escaped, spellings } from './respell';

export interface Repair {
  /** The end of a sentence. */
  why: string;
  isInHistory?: true;
  /** The link, written so that it is sound. */
  fix?: string;
}

/** What comes before a link's path, the path, and the rest. */
const PATH = /^(\/?#(?=\/)|project:|path:)?([^?#]*)(.*)$/s;
const PATH_IN_TAG = /^((?:\{\{[^"'`]*?\}\})*(?:\{%-?\s*\w+\s+|\{\{[^"'`]*["'`])?)([^\s"'`?#{}%]*)(.*)$/s;

type Meant = Repair & { to: string };

/** Finds what a broken link meant, where only one answer is possible. History is read when it is first needed. */
export function repairer(context: Context, judgeOf: (page: string) => Judge) {
  const { folder, tree, sites, pages } = context;
  const memory = historyMemory(context);
  let reading: Promise<Change[]> | undefined;
  let moving: Promise<Moves> | undefined;
  const changes = () => (reading ??= readChanges(folder));
  const moves = () => (moving ??= changes().then(movesIn));
  const essences = new Map<Anchors, Map<string, string[]>>();
  const exists = (path: string | undefined) =>
    path !== undefined && ['file', 'folder'].includes(tree.at(path) ?? '');
  const isTracked = (path: string) => folder.files.some((file) => isWithin(path, file));

  async function fileMeant(from: string, route: Route, candidates: string[]): Promise<Meant | undefined> {
    const movedFrom = async (paths: string[]) => {
      const places = await memory.recall(`moved ${JSON.stringify(paths)}`, async () => {
        const history = await moves();
        return paths.map((path) => history.destinationOf(path) ?? '');
      });
      // A page that went to another version's or language's folder is not the one that was meant.
      const home = (path = '') => sites.routesOf(sites.of(from)).mountsOf(path)[0]?.folder;
      return only(
        places.filter(
          (path, index) =>
            path &&
            exists(path) &&
            !exists(paths[index]) &&
            (!isPage(path) || home(path) === home(paths[index])),
        ),
      );
    };
    const moved = await movedFrom(candidates);
    if (moved !== undefined) return { to: moved, why: `was moved to ${moved}`, isInHistory: true };
    const formers = route.path.startsWith('/')
      ? []
      : await memory.recall(`former ${from}`, async () => (await moves()).formerPathsOf(from));
    for (const former of formers) {
      const then = resolve(context, sites.of(from), former, route);
      const meant =
        then.outcome === 'found'
          ? only(then.files)
          : then.outcome === 'missing'
            ? await movedFrom(then.candidates)
            : undefined;
      if (meant !== undefined)
        return { to: meant, why: `was linked when this page was ${former}`, isInHistory: true };
    }
    // A generator that is not known may serve a file under a like name.
    if (sites.of(from) !== sites.github && !sites.generatorOf(from) && !isPage(route.path)) return undefined;
    const alike = only(
      candidates
        .map((path) => tree.lookalike(path))
        .filter((path) => exists(path) && !candidates.includes(path ?? '') && isTracked(path ?? '')),
    );
    return alike === undefined ? undefined : { to: alike, why: `is spelled ${alike}` };
  }

  async function anchorMeant(anchors: Anchors, fragment: string): Promise<Meant | undefined> {
    const { file, ids } = anchors;
    if (folder.state && isPage(file)) {
      const question = `headings ${pages.stampOf(file).stamp} ${file}`;
      const known = await memory.recall(question, async () =>
        [...(await headingRenames(context, await changes(), file))].filter(([old, now]) => old !== now),
      );
      const [, renamed] = known.find(([old]) => old === fragment || old === fragment.toLowerCase()) ?? [];
      if (renamed !== undefined && ids.has(renamed))
        return { to: renamed, why: `was renamed to #${renamed}`, isInHistory: true };
    }
    let byEssence = essences.get(anchors);
    if (!byEssence) {
      essences.set(anchors, (byEssence = new Map<string, string[]>()));
      const titles = anchors.titles?.();
      for (const id of ids) {
        for (const essence of new Set([id, titles?.get(id) ?? id].map(essenceOf)))
          byEssence.set(essence, [...(byEssence.get(essence) ?? []).slice(0, 1), id]);
      }
    }
    const alike = essenceOf(fragment) ? only(byEssence.get(essenceOf(fragment)) ?? []) : undefined;
    return alike === undefined ? undefined : { to: alike, why: `is spelled #${alike}` };
  }

  /** A fix is given only if the whole link, with its anchor, is sound after it. */
  async function find(from: string, link: Link, fault: Fault): Promise<Repair | undefined> {
    const { target } = link;
    const escape = (text: string) => escaped(text, target, pages.outline(from)?.onlyAscii === true);
    const judge = (written: string) => judgeOf(from)({ ...link, target: written, href: undefined });

    if (fault.state === 'broken-anchor') {
      const [fragment = ''] = fault.target.fragments;
      const meant = await anchorMeant(fault.anchors, fragment);
      // Where the heading tries to give itself this very anchor, the slip is the heading's.
      const title = (meant && fault.anchors.titles?.().get(meant.to)) ?? '';
      if (/\{[:\s]*#+([^\s{}]+)[^{}]*\}\s*$/.exec(title)?.[1] === fragment) return meant;
      const fix =
        meant &&
        target.replace(/(\?id=|#(?!\/))[^#"`]*(?=$|["`])/, (_, mark: string) => mark + escape(meant.to));
      return fix && fix !== target && judge(fix).state === 'sound' ? { ...meant, fix } : meant;
    }

    const meant = await fileMeant(from, fault.target, fault.miss.candidates);
    const [, before = '', path = '', after = ''] = (fault.target.tag ? PATH_IN_TAG : PATH).exec(target) ?? [];
    if (!meant || path === '') return meant;
    // A site serves a static folder's files at its top, so no relative path leads to them.
    const isStatic = sites
      .of(from)
      .mounts.some((it) => !it.pages && isWithin(it.folder, meant.to) && !isWithin(it.folder, from));
    if (isStatic && !isPage(meant.to) && !fault.target.path.startsWith('/')) return meant;
    const isFromTop = fault.target.path.startsWith('/') && !path.startsWith('/');
    for (const spelled of spellings(context, from, isFromTop ? `/${path}` : path, meant.to)) {
      const fix = before + escape(isFromTop ? spelled.slice(1) : spelled) + after;
      const verdict = judge(fix);
      if (verdict.state === 'sound' && verdict.files.includes(meant.to)) return { ...meant, fix };
      if (verdict.state === 'broken-anchor' && verdict.anchors.file === meant.to)
        return { ...meant, fix: (await find(from, { ...link, target: fix }, verdict))?.fix };
    }
    return meant;
  }

  return { find, save: () => memory.save() };
}

function only(paths: (string | undefined)[]): string | undefined {
  return new Set(paths).size === 1 ? paths[0] : undefined;
}
