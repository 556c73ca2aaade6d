import { ancestorsOf, attempt, isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { isPage } from '../folder/folder';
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
  /(?:8<-+|@include:|\{\{#(?:rustdoc_)?include|\{[%!]|\{include\}|\{\{[<%] *(?:include|readfile)|^import ).*\.mdx?\b|\]\(.*:include/gm;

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
    folder.files.filter((it) => pattern.test(it)).map((file) => ({ file, text: tree.read(file) ?? '' })),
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
  let includes: { file: string; lines: string }[] | undefined;
  /** The sites' pages that include a page, or are symbolic links to it. */
  const includersOf = once((page: string) =>
    (includes ??= folder.files
      .filter((it) => isPage(it) && sites.generatorOf(it) && tree.at(it) === 'file')
      .map((file) => ({ file, lines: textOf(file).match(INCLUDE)?.join('\n') ?? '' })))
      .filter(
        ({ file, lines }) =>
          file !== page &&
          (lines.includes(nameOf(page)) || (tree.isLink(file) && textOf(file) === textOf(page))),
      )
      .map(({ file }) => file),
  );

  /** The first part of a path that is not there is what a script would have to make. */
  function scriptOf(path: string): string | undefined {
    const made = [path, ...ancestorsOf(path)].findLast((it) => !tree.at(it)) ?? path;
    const tail = pathOf(nameOf(parentOf(made)), nameOf(made)).replace(/[^\w/]/g, '\\$&');
    const copied =
      /^[A-Z_]{4,}\.md$/.test(nameOf(made)) && tree.at(nameOf(made))
        ? `|(cp|ln|copy\\w*)\\b.*${nameOf(made)}`
        : '';
    const mention = new RegExp(`(?<![\\w-])(${tail}${copied})(?![\\w-])`);
    return textsLike(BUILD_FILE).find(({ text }) => mention.test(text))?.file;
  }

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
    const absent = sites.of(from).mounts.filter((it) => !tree.at(it.folder));
    const likely = candidates.filter(
      (it) =>
        address === undefined ||
        hasExtension(path) ||
        !(
          (it.endsWith('.html') && !path.endsWith('.html')) ||
          absent.some((mount) => isWithin(mount.folder, it))
        ),
    );
    if (likely.some(isIgnored))
      return { code: 'made-by-build', reason: 'git ignores its target, so a build may make it' };
    if (sites.of(from) === sites.github) return false;
    const script = likely.map(scriptOf).find(Boolean);
    if (script) return madeBy(script);
    const addresses = address === undefined ? [] : [address, path];
    return redirects(root ?? '').some((pattern) => addresses.some((it) => fits(pattern, it))) && REDIRECTED;
  };
}
