import { ancestorsOf, parentOf, pathOf } from '@steward/folder';
import type { Context } from '../context';
import type { Doubt } from '../report';
import { UNKNOWN_GENERATOR } from '../sites/github';
import type { Site } from '../sites/site';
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

/** Many links that fail alike tell of rules that the scan does not know. `totals` has each site's number of links. */
export function patternDoubts(
  { sites, tree }: Context,
  suspects: Suspect[],
  totals: Map<Site, number>,
): Map<Suspect, Doubt> {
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
      return distinct(own.filter(isAddress)) >= FEWEST_ADDRESSES
        ? own.map((it) => [it, UNKNOWN_GENERATOR])
        : [];
    }),
  );
}
