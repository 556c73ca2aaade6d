import { ancestorsOf, attempt, isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { filesLike, isPage } from '../folder/folder';
import { pathMatcher, patternsIn } from '../folder/ignores';
import type { Link } from '../pages/page';
import type { Doubt } from '../report';
import { fits, madeBy, REDIRECTED } from '../sites/doubts';
import { hasExtension } from '../sites/site';
import type { Fault, Judge } from './judge';

const BUILD_FILE =
  /(^|\/)(package\.json|(GNU)?makefile|justfile|rakefile|taskfile\.ya?ml|(noxfile|tasks)\.py|tox\.ini|netlify\.toml|\.?readthedocs\.ya?ml|\.gitlab-ci\.yml|typedoc\.json|[^/]+\.sh|workflows\/[^/]+\.ya?ml|(scripts?|tools|ci|hack)\/[^/]+\.([cm]?[jt]s|py|rb))$/i;
const HOST_FILE =
  /(^|\/)(_redirects[\w.]*|[\w.]*redirects\.\w+|(vercel|now|firebase|staticwebapp\.config)\.json|netlify\.toml)$/;
const LAYOUT_FILE =
  /(^|\/)(_?layouts|_includes|overrides|themes?|_templates|components)\/.*\.(html|hbs|vue|astro|[jt]sx?)$/;
const INCLUDE =
  /(?:8<-+|@include:|\{\{#(?:rustdoc_)?include|\{!|\{%-?\s*include|\{include\}|\{\{[<%] *(?:include|readfile)|^import |\]\((?=.*:include)).*?([\w./-]+\.mdx?)\b/gm;

const READ_IN_PLACE = /(^|\/)([A-Z][A-Z_-]{3,}|readme)[^/a-z]*([-_.][\w-]+)?\.md$/;

/** Where projects publish what Javadoc, rustdoc and the like write. */
const BUILT_APART =
  /^(api|(api|java|rust|type|js)-?docs?|reference|coverage|demos?|examples?|playground|storybook)(\/|$)|\/.*\.html$/;

const FOR_A_SITE: Doubt = {
  code: 'template',
  reason: 'it is written for a site, where a build may put this page',
};

function once<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => (known.has(key) ? known : known.set(key, make(key))).get(key) as Value;
}

/**
 * Returns what asks the rest of the repository about a link that its site's rules call broken: what git ignores,
 * build scripts, the host's redirects, layouts and includes. It reads each of these when it is first needed.
 */
export function surroundingsDoubter(
  { folder, tree, sites, pages }: Context,
  judgeOf: (page: string) => Judge,
): (from: string, link: Link, fault: Fault) => Doubt | false {
  const ignoredIn = once((place: string) =>
    pathMatcher(patternsIn(tree.read(pathOf(place, '.gitignore'))), place),
  );
  const isIgnored = (path: string) =>
    !isWithin('..', path) && ancestorsOf(path).some((place) => ignoredIn(place)(path));
  const textsLike = once((pattern: RegExp) =>
    filesLike(folder, pattern, pattern === LAYOUT_FILE ? Infinity : 2).map((file) => ({
      file,
      text: tree.read(file) ?? '',
    })),
  );
  const redirects = once((root: string) =>
    textsLike(HOST_FILE)
      .filter(({ file }) => isWithin(root, file) || isWithin(parentOf(file), root))
      .flatMap(({ text }) => [
        ...text.matchAll(/(?:^[ \t[]*|\b(?:from|source|src|route)["']?\s*[:=]\s*)["']?(\/[^\s"',]*)/gm),
      ])
      .map(([, pattern = '']) => pattern)
      // One that takes every address is for a page that is not found, or for another host.
      .filter((it) => /^\/[^*:(]/.test(it)),
  );
  const textOf = (file: string) => attempt(() => pages.text(file).text) ?? '';
  const includedBy = (file: string) =>
    [...textOf(file).matchAll(INCLUDE)].map(([, path = '']) => path.replace(/^(\.*\/|site\/)+/, ''));
  let includes: { file: string; paths: string[] }[] | undefined;
  /** The sites' pages that include a page, or are symbolic links to it. Generators differ in where such a path starts. */
  const includersOf = once((page: string) =>
    (includes ??= (sites.hasKnown ? folder.files : [])
      .filter((it) => isPage(it) && sites.generatorOf(it) && tree.at(it) === 'file')
      .map((file) => ({ file, paths: includedBy(file) })))
      .filter(
        ({ file, paths }) =>
          file !== page &&
          (paths.some((it) => `/${page}`.endsWith(`/${it}`)) ||
            (tree.isLink(file) && textOf(file) === textOf(page))),
      )
      .map(({ file }) => file),
  );

  /** Text that a build puts into a site has that site's links. A README is read where it is. */
  const isForSite = (from: string, { embed }: Link, path: string) =>
    !READ_IN_PLACE.test(from) &&
    (path.startsWith('/')
      ? (!tree.at(pathOf(path).split('/')[0] ?? '') &&
          (!hasExtension(path) || (embed === true && sites.homes.length > 0))) ||
        sites.homes.some((home) => tree.at(pathOf(home, path)))
      : sites.homes.some((home) => home !== '' && tree.at(pathOf(home, path)) === 'file'));

  /** The first part of a path that is not there is what a script would have to make. */
  const scriptOf = (path: string) =>
    scriptMaking([path, ...ancestorsOf(path)].findLast((it) => !tree.at(it)) ?? path);
  const scriptMaking = once((made: string) => {
    const scripts = textsLike(BUILD_FILE).filter(({ text }) => text.includes(nameOf(made)));
    if (scripts.length === 0) return undefined;
    const tail = pathOf(nameOf(parentOf(made)), nameOf(made)).replace(/[^\w/]/g, '\\$&');
    const copied =
      /^[A-Z_]{4,}\.md$/.test(nameOf(made)) && tree.at(nameOf(made))
        ? `|(cp|ln|copy\\w*)\\b.*${nameOf(made)}`
        : '';
    const mention = new RegExp(`(?<![\\w-])(${tail}${copied})(?![\\w-])`);
    return scripts.find(({ text }) => mention.test(text))?.file;
  });

  return (from, link, fault) => {
    const root = sites.rootOf(sites.of(from));
    const working = root === undefined ? ['sound'] : ['sound', 'unchecked'];
    const includer = includersOf(from).find((it) => working.includes(judgeOf(it)(link).state));
    if (includer) return { code: 'template', reason: `it may work in ${includer}, which includes this page` };
    if (fault.state === 'broken-anchor') {
      const isIn = ({ file, text }: { file: string; text: string }) =>
        isWithin(root ?? '', file) &&
        ['"', "'"].some((it) => text.includes(`id=${it}${fault.target.fragments[0] ?? ''}${it}`));
      const layout = root === undefined ? undefined : textsLike(LAYOUT_FILE).find(isIn);
      return layout !== undefined && madeBy(layout.file);
    }

    const { candidates, address } = fault.miss;
    const { path } = fault.target;
    // Of the guesses at a page's address, an ignored `*.html` says nothing, nor does a folder that the site does not have.
    const isAway = (file: string) =>
      sites.of(from).mounts.some((it) => isWithin(it.folder, file) && !tree.isFilled(it.folder));
    const isExact = address === undefined || hasExtension(path);
    const likely = candidates.filter(
      (it) => isExact || !((it.endsWith('.html') && !path.endsWith('.html')) || isAway(it)),
    );
    if ([...likely, ...candidates.filter(isPage)].some(isIgnored))
      return { code: 'made-by-build', reason: 'git ignores its target, so a build may make it' };
    if (root === undefined && isForSite(from, link, path)) return FOR_A_SITE;
    const script = sites.of(from) === sites.github ? undefined : likely.map(scriptOf).find(Boolean);
    if (script) return madeBy(script);
    if (
      address !== undefined &&
      BUILT_APART.test(address) &&
      !isPage(link.target.replace(/#.*/, '')) &&
      !sites.routesOf(sites.of(from)).hasTop(address)
    )
      return madeBy("another tool's output beside the site");
    if (address === undefined) return false;
    return (
      redirects(root ?? '').some((pattern) => fits(pattern, address) || fits(pattern, path)) && REDIRECTED
    );
  };
}
