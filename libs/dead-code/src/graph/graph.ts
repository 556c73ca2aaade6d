import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { attempt } from '@steward/folder';
import { findEntries, type Entries } from '../entries/entries';
import { addTo, Finder } from '../project/finder';
import { isCode } from '../project/kinds';
import { readPackages, type Packages } from '../project/packages';
import type { Project } from '../project/project';
import { mentionsOf, type Hint } from './mentions';
import { resolverOf, type Lookup } from './resolve';

export interface Edge {
  from: string;
  to: string;
  /** The exports that it takes. Unset if it may take any. */
  names?: string[];
  /** Set if it only passes them on, under this name or `*`. */
  exported?: string;
  /** Set if it counts only while this export of `from` is used. */
  owner?: string;
  specifier?: string;
}

export interface Links {
  edges: Edge[];
  hints: Hint[];
  dependencies: string[];
  /** An import of the project's own that leads nowhere. */
  missing?: string;
}

export interface Graph {
  project: Project;
  packages: Packages;
  finder: Finder;
  entries: Entries;
  /** Also has the ignored files that an import leads to. */
  links: Map<string, Links>;
  incoming: Map<string, Edge[]>;
}

/** Gives a file's links if they are known from an earlier scan, and otherwise follows them. */
export type Recall = (from: string, follow: Follow) => Links;

export interface Follow {
  all: (from: string) => Links;
  patterns: (from: string, patterns: string[]) => Hint[];
}

/** `like` is the graph of the same project with some files different, and saves reading the rest again. */
export function buildGraph(project: Project, lookup: Lookup, like?: Graph, recall?: Recall): Graph {
  const hasSameFiles =
    like?.project.files.size === project.files.size &&
    [...project.files].every((it) => like.project.files.has(it));
  const finder = hasSameFiles ? like.finder : new Finder(project.files);
  const isAlike = (path: string) => isCode(path) || like?.project.facts(path) === project.facts(path);
  const hasSameSettings = hasSameFiles && [...project.files].every(isAlike);
  const packages = hasSameSettings ? like.packages : readPackages(project.files, project.read);
  const entries = hasSameSettings ? like.entries : findEntries(project, packages, finder);
  const resolve = resolverOf(lookup, finder, packages);

  function linksOf(from: string): Links {
    const facts = project.facts(from);
    const { files, hints, owned } = mentionsOf(from, facts, finder, packages, project.files);
    const links: Links = { edges: [], hints, dependencies: [] };
    const follow = (specifier: string, names?: string[], exported?: string) => {
      const { files: targets, dependency, isMissing } = resolve(from, specifier);
      for (const to of targets) links.edges.push({ from, to, names, exported, specifier });
      if (dependency) links.dependencies.push(dependency);
      if (isMissing) links.missing = specifier;
    };
    for (const { specifier, names } of facts.imports ?? [])
      follow(specifier, /[?!]/.test(specifier) ? undefined : names);
    for (const { specifier, imported: name, exported } of facts.reexports ?? [])
      follow(specifier, name === '*' ? undefined : [name], exported);
    for (const to of new Set(files)) links.edges.push({ from, to });
    for (const { file, owner } of owned) links.edges.push({ from, to: file, owner });
    return { ...links, edges: links.edges.filter(({ to }) => to !== from) };
  }

  const follower: Follow = {
    all: linksOf,
    patterns: (from, patterns) =>
      mentionsOf(from, project.facts(from), finder, packages, project.files, patterns).hints,
  };
  const [links, incoming] = [new Map<string, Links>(), new Map<string, Edge[]>()];
  const pending = new Set(project.files);
  for (const from of pending) {
    const known = like?.project.facts(from) === project.facts(from) ? like.links.get(from) : undefined;
    const own =
      known && (hasSameFiles || known.missing === undefined)
        ? known
        : (recall?.(from, follower) ?? linksOf(from));
    links.set(from, own);
    for (const edge of own.edges) {
      addTo(incoming, edge.to, edge);
      pending.add(edge.to);
    }
  }
  for (const link of project.links) {
    const target = relative(project.root, attempt(() => realpathSync(`${project.root}/${link}`)) ?? '/');
    for (const path of project.files.has(target) ? [target] : finder.within(target)) entries.files.add(path);
  }
  return { project, packages, finder, entries, links, incoming };
}
