import { ancestorsOf, isWithin, parentOf, pathOf } from '@steward/folder';
import { filesLike, isPage, type Folder } from '../folder/folder';
import type { Tree } from '../folder/tree';
import { docsify } from './generators/docsify';
import { docusaurus } from './generators/docusaurus';
import { hugo } from './generators/hugo';
import { jekyll } from './generators/jekyll';
import { mdbook } from './generators/mdbook';
import { mkdocs } from './generators/mkdocs';
import { nextra } from './generators/nextra';
import { sphinx } from './generators/sphinx';
import { starlight } from './generators/starlight';
import { vitepress } from './generators/vitepress';
import { github, unknownGenerator } from './github';
import { Routes } from './routes';
import type { Site, Surroundings } from './site';

/** Of two that claim a folder, the earlier has it. */
const generators = [mkdocs, docusaurus, vitepress, starlight, nextra, hugo, mdbook, sphinx, docsify, jekyll];

/** Files that show a generator to be at work in their folder. */
const ANY_GENERATOR =
  /(^|\/)(_config\.ya?ml|(mkdocs|properdocs)[\w.-]*\.ya?ml|(book|hugo|zensical|zola)\.toml|(astro|vocs|rspress|docusaurus|\.?eleventy)\.config\.\w+|(pelican)?conf\.py|(mint|docs|docfx|book)\.json|(\.gitbook|_quarto|_toc|myst|retype|_pkgdown)\.ya?ml|\.vuepress\/config\.\w+|\.vitepress\/theme\/index\.\w+|gatsby-config\.\w+|\.eleventy\.\w+|\.dumirc\.\w+|make\.jl|siteConfig\.js|_Sidebar\.md)$/;
const ANY_CONFIG = new RegExp(
  `(^|/)(?:${[ANY_GENERATOR, ...generators.map(({ config }) => config)]
    .map(({ source }) => source.replaceAll('(^|\\/)', ''))
    .join('|')})`,
);
/** What people read on the forge, whatever else is made of it. */
const FOR_THE_FORGE = /^\.[^/]+\/|^[A-Z][A-Z_-]{3,}(\.[\w-]+)?\.md$|^readme\.md$/;

export interface Sites {
  github: Site;
  /** The folders of all sites' pages, whether or not their generators are known. */
  homes: string[];
  /** Whether any site's generator is known. */
  hasKnown: boolean;
  /** The site of a known generator that has this page. It does not read the page. */
  generatorOf(page: string): Site | undefined;
  of(page: string): Site;
  /** Whether what works on GitHub is sound on this page. */
  isOnGithub(page: string): boolean;
  routesOf(site: Site): Routes;
  /** The folder of a site's configuration. */
  rootOf(site: Site): string | undefined;
}

function lister({ files }: Folder, tree: Tree): Surroundings['filesIn'] {
  const known = new Map<string, string[]>();
  const onDisk = (path: string, depth = 0): string[] =>
    tree.at(path) !== 'folder'
      ? [path]
      : depth > 8
        ? []
        : tree
            .names(path)
            .filter(
              (it) =>
                it !== 'node_modules' &&
                !(depth > 0 && tree.isLink(pathOf(path, it)) && tree.at(pathOf(path, it)) === 'folder'),
            )
            .flatMap((it) => onDisk(pathOf(path, it), depth + 1));
  return (folder) => {
    if (tree.at(folder) !== 'folder') return [];
    if (!known.has(folder)) {
      const listed = files.filter((path) => isWithin(folder, path));
      known.set(
        folder,
        (listed.length > 0 ? listed : [folder])
          .flatMap((it) => onDisk(it))
          .filter((it) => tree.at(it) === 'file'),
      );
    }
    return known.get(folder) ?? [];
  };
}

export async function findSites(
  folder: Folder,
  tree: Tree,
  outline: Surroundings['outline'],
): Promise<Sites> {
  const surroundings = { folder, tree, outline, filesIn: lister(folder, tree) };
  const configs = filesLike(folder, ANY_CONFIG, 3);
  const [homes, roots, understood] = [new Map<string, Site>(), new Map<Site, string>(), new Set<string>()];
  for (const generator of generators) {
    for (const path of configs.filter((it) => generator.config.test(it))) {
      const [root, text] = [path.replace(generator.config, ''), tree.read(path)];
      const site = text === undefined ? undefined : await generator.open({ path, root, text }, surroundings);
      const folders = site?.mounts.filter(({ pages }) => pages).map((it) => it.folder) ?? [];
      // With none of its folders there, its pages are somewhere that could not be told.
      if (!site || !folders.some((it) => tree.isFilled(it))) continue;
      roots.set(site, root);
      understood.add(root);
      for (const home of folders) if (!homes.has(home)) homes.set(home, site);
    }
  }
  const generated = new Set(
    configs
      .filter((it) => ANY_GENERATOR.test(it) || vitepress.config.test(it))
      .map((it) => parentOf(it.replace(/\.v\w+press\/.*/, 'config')))
      .filter((it) => !understood.has(it)),
  );
  const unknown = unknownGenerator(surroundings);
  const byFolder = new Map<string, { site?: Site; isGenerated: boolean }>();
  const placeOf = (page: string) => {
    const parent = parentOf(page);
    let place = byFolder.get(parent);
    if (!place) {
      const nearest = ancestorsOf(page).find((it) => homes.has(it) || generated.has(it));
      byFolder.set(
        parent,
        (place =
          nearest === undefined ? { isGenerated: false } : { site: homes.get(nearest), isGenerated: true }),
      );
    }
    return place;
  };
  const [routes, crowds] = [new Map<Site, Routes>(), new Map<string, boolean>()];

  /** Front matter is for a generator, but for that of an agent's skill or the like, which has a name and no title. */
  function needsGenerator(page: string): boolean {
    const matter = /\.(md|markdown)$/i.test(page) ? outline(page)?.matter : undefined;
    return (
      /\.mdx$/i.test(page) ||
      (matter !== undefined && (matter.title !== undefined || matter.name === undefined))
    );
  }
  /** A plain page among such pages is on their site. */
  function isAmongGenerated(parent: string): boolean {
    if (!crowds.has(parent)) {
      const pages = tree.names(parent).filter(isPage);
      crowds.set(
        parent,
        parent !== '' && pages.filter((it) => needsGenerator(pathOf(parent, it))).length * 2 >= pages.length,
      );
    }
    return crowds.get(parent) === true;
  }

  const byPage = new Map<string, Site>();
  function of(page: string): Site {
    let site = byPage.get(page);
    if (!site) byPage.set(page, (site = find(page)));
    return site;
  }

  function find(page: string): Site {
    const { site, isGenerated } = placeOf(page);
    if (site) return site;
    if (FOR_THE_FORGE.test(page) && !/\.mdx$/i.test(page)) return github;
    const isPlain = /(^|\/)readme\.md$/i.test(page) || !isAmongGenerated(parentOf(page));
    return isGenerated || needsGenerator(page) || !isPlain ? unknown : github;
  }

  return {
    github,
    homes: [...homes.keys(), ...generated],
    hasKnown: homes.size > 0,
    of,
    generatorOf: (page) => placeOf(page).site,
    isOnGithub: (page) => of(page).isOnGithub?.(page) === true || FOR_THE_FORGE.test(page),
    routesOf: (site) =>
      routes.get(site) ?? (routes.set(site, new Routes(site, surroundings)).get(site) as Routes),
    rootOf: (site) => roots.get(site),
  };
}
