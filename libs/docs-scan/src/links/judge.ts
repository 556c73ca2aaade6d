import type { Context } from '../context';
import type { Link } from '../pages/page';
import type { Doubt } from '../report';
import { madeBy } from '../sites/doubts';
import { ALWAYS, anchorFinder, type Anchors } from './anchors';
import { resolve, splitLink, type Miss, type Resolution, type Target } from './resolve';

export type Fault =
  | { state: 'broken-link'; target: Target; miss: Miss }
  | { state: 'broken-anchor'; target: Target; anchors: Anchors };
/** A link is `external` if its site's template makes a web address of it. */
export type Verdict =
  | { state: 'external' }
  | { state: 'sound'; files: string[] }
  | { state: 'unchecked'; doubt: Doubt; on?: string }
  | Fault;
export type Judge = (link: Link) => Verdict;

const TEMPLATE: Doubt = { code: 'template', reason: 'a template or a script fills it in' };

/** Returns what gives the judge of one page's links, by the rules of its site. */
export function judges(context: Context): (page: string) => Judge {
  const { sites } = context;
  const anchorsAt = anchorFinder(context);

  return (from) => {
    const [site, isOnGithub] = [sites.of(from), sites.isOnGithub(from)];
    const resolutions = new Map<string, Resolution>();

    function resolveAnywhere(link: Link, target: Target): Resolution {
      const own = resolve(context, site, from, target);
      const plain =
        own.outcome !== 'found' && isOnGithub && sites.generatorOf(from) && splitLink(sites.github, link);
      if (!plain || plain.path === '') return own;
      const other = resolve(context, sites.github, from, plain);
      if (other.outcome === 'found' || other.outcome === 'unchecked') return other;
      return own.outcome === 'unchecked'
        ? own
        : { ...own, candidates: [...new Set([...own.candidates, ...other.candidates])] };
    }

    return (link) => {
      const target = splitLink(site, link);
      if (!target) return { state: 'unchecked', doubt: TEMPLATE };
      const { path, fragments, html, embed, tag } = target;
      if (path.includes('://') && /^\w+:/.test(path)) return { state: 'external' };
      const key = html || embed || tag ? `${html ? 'h' : ''}${embed ? 'e' : ''}${tag ?? ''}\0${path}` : path;
      const resolution = resolutions.get(key) ?? resolveAnywhere(link, target);
      resolutions.set(key, resolution);
      if (resolution.outcome === 'unchecked') return { state: 'unchecked', doubt: resolution.doubt };
      if (resolution.outcome !== 'found') return { state: 'broken-link', target, miss: resolution };

      const [{ files }, [fragment]] = [resolution, fragments];
      // An image's fragment is for a style sheet.
      if (fragment === undefined || embed) return { state: 'sound', files };
      const all = files.map((file) => anchorsAt(file, isOnGithub));
      const isFound = all.some((anchors) => fragments.some((it) => anchors.has(it))) || ALWAYS.test(fragment);
      const labelled = isFound ? undefined : site.labelled?.(fragment);
      if (isFound || (labelled !== undefined && (path === '' || files.includes(labelled))))
        return { state: 'sound', files };
      const [anchors] = all;
      if (!anchors) return { state: 'unchecked', doubt: madeBy("the site's generator") };
      const doubt = all.map((it) => it.doubt(fragment, path === '')).find(Boolean);
      return doubt
        ? { state: 'unchecked', doubt, on: anchors.file }
        : { state: 'broken-anchor', target, anchors };
    };
  };
}
