import { ancestorsOf, attempt, nameOf, parentOf, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { isPage } from '../folder/folder';
import { macrosIn } from '../pages/macros';
import type { Doubt } from '../report';
import { UNKNOWN_GENERATOR } from '../sites/github';
import { hasExtension, type Site } from '../sites/site';
import type { Fault } from './judge';

export interface Suspect {
  file: string;
  fault: Fault;
}

const FEWEST_ADDRESSES = 5;
const FEWEST_MISSES = 30;

const MISREAD: Doubt = {
  code: 'unknown-generator',
  reason: "over a third of this site's links lead nowhere, so it is likely built by rules that are not known",
};

/** What all generators keep of a heading in its anchor. */
const lettersOf = (text: string) =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\band\b|[^a-z]/g, '');

/** Whether some generator could give a plain page this anchor: from a heading, an id or what the page includes. */
function mayHaveAnchor({ pages }: Context, file: string, fragment: string): boolean {
  const page = isPage(file) ? pages.outline(file) : undefined;
  if (!page) return false;
  const wanted = lettersOf(fragment);
  const isAkin = (title: string, own = lettersOf(title)) =>
    own === wanted || (/[^ -~]|[&<"=#[{]/.test(title) && (own.includes(wanted) || wanted.includes(own)));
  return (
    page.explicitIds.includes(fragment) ||
    page.headings.some(({ text }) => isAkin(text)) ||
    macrosIn(attempt(() => pages.text(file).text) ?? '').some((it) => /^[^<]|include/i.test(it))
  );
}

/** Many links that fail alike tell of rules that the scan does not know. `totals` has each site's number of links. */
export function patternDoubts(
  context: Context,
  suspects: Suspect[],
  totals: Map<Site, number>,
): Map<Suspect, Doubt> {
  const { folder, sites, tree } = context;
  /** It would work on a site, which leaves out a page's extension, or starts `/` at a folder of its own. */
  const isAddress = ({
    file,
    fault: {
      state,
      target: { path },
    },
  }: Suspect) =>
    state === 'broken-link' &&
    (path.startsWith('/') ? ancestorsOf(file) : [parentOf(file), file.replace(/\.\w+$/, '')]).some((start) =>
      ['.md', '.mdx', '/index.md', '/index.mdx', '/README.md', ...(path.startsWith('/') ? [''] : [])].some(
        (it) => tree.at(pathOf(start, path.replace(/\.html$/, '')) + it) === 'file',
      ),
    );
  const stemOf = (path: string) => nameOf(path).replace(/\.\w+$/, '');
  const isAnywhere = (stem: string) => folder.files.some((it) => it.includes(stem) && stemOf(it) === stem);
  /** A link that no generator's rules could make work is broken on a site too. */
  const dependsOnSite = ({ fault }: Suspect) => {
    const { path, fragments } = fault.target;
    return fault.state === 'broken-anchor'
      ? mayHaveAnchor(context, fault.anchors.file, fragments[0] ?? '')
      : !hasExtension(path) ||
          fault.miss.outcome === 'outside' ||
          (path.startsWith('/') && !isPage(path)) ||
          isAnywhere(stemOf(path));
  };
  const groups = new Map<Site | string, Suspect[]>();
  for (const suspect of suspects) {
    const site = sites.of(suspect.file);
    const key = site === sites.github ? (ancestorsOf(suspect.file).at(-2) ?? '') : site;
    (groups.get(key) ?? groups.set(key, []).get(key))?.push(suspect);
  }
  const distinct = (some: Suspect[]) =>
    new Set(some.map(({ fault: { target } }) => `${target.path}#${target.fragments[0] ?? ''}`)).size;

  return new Map(
    [...groups].flatMap(([key, own]): [Suspect, Doubt][] => {
      if (typeof key !== 'string') {
        const isMisread =
          sites.rootOf(key) !== undefined &&
          distinct(own) >= FEWEST_MISSES &&
          own.length * 3 > (totals.get(key) ?? 0);
        return isMisread ? own.map((it) => [it, MISREAD]) : [];
      }
      const addresses = new Set(own.filter(isAddress));
      return distinct([...addresses]) >= FEWEST_ADDRESSES
        ? own.filter((it) => addresses.has(it) || dependsOnSite(it)).map((it) => [it, UNKNOWN_GENERATOR])
        : [];
    }),
  );
}
