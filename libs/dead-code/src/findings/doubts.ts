import { ancestorsOf, isWithin, nameOf, parentOf, pathOf } from '@steward/folder';
import { isConventional } from '../entries/entries';
import { SETTINGS } from '../entries/own';
import type { Graph } from '../graph/graph';
import type { Reach } from '../graph/reach';
import { isAsset, isCode, stemOf } from '../project/kinds';
import { manifestOf, stringsIn, type Package } from '../project/packages';
import type { Doubt, Risk } from '../report';

const LOADED_BY_NAME =
  /^(pages|routes|views|handlers|controllers|commands|plugins|middlewares?|jobs|tasks|lambdas?|resolvers|locales|themes|rules|workers)$/;
export const RUN_BY_HAND = /^(scripts?|tools?|tooling|tasks|hack|dev|ops|ci|docs?)$/;
const SCRATCH =
  /^_*(tmp|temp|scratch|debug|try|test|quick|untitled|foo)([-_.\d]|$)|[-_.](tmp|temp|scratch)$/i;
/** Icons in sizes, which a generated manifest lists, and previews for links. */
const FOR_PLATFORMS = /\dx\d|maskable|^(og|opengraph|social|twitter)(\b|_)/i;
/** With this many files unreached, and more than are reached, an entry point is more likely missing. */
const MANY = 20;

/** Among a project's scripts, one that tests or debugs something is kept for the next time. */
export const isScratch = (path: string): boolean =>
  SCRATCH.test(stemOf(path)) &&
  !(RUN_BY_HAND.test(nameOf(parentOf(path))) && /^(test|debug)/i.test(nameOf(path)));
export const low = (reason: Doubt, text: string, yields?: boolean): Risk => ({
  confidence: 'low',
  reason,
  text,
  yields,
});
export const medium = (text: string, yields?: boolean): Risk => ({ confidence: 'medium', text, yields });

/** For each package whose entry points could not be worked out, why. */
export function packageDoubts(
  { project, packages, entries, links }: Graph,
  reach: Reach,
): Map<Package, Risk> {
  const doubts = new Map<Package, Risk>();
  for (const owner of packages.all) {
    const paths = entries.membersOf(owner);
    const code = paths.filter(
      (path) => isCode(path) && (entries.starts.has(path) || !entries.files.has(path)),
    );
    // What scripts, pages and deployments start counts too. What only tests reach does not.
    const named = paths
      .filter(
        (path) =>
          (!isCode(path) && !isConventional(path)) || (isConventional(path) && /\.config\./.test(path)),
      )
      .flatMap((path) => links.get(path)?.edges ?? [])
      .some(
        ({ to, specifier }) =>
          isCode(to) &&
          specifier === undefined &&
          !isConventional(to) &&
          !RUN_BY_HAND.test(nameOf(parentOf(to))),
      );
    const unreached = code.filter((path) => !reach.has(path)).length;
    const unreadable = paths.find((path) => project.facts(path).problem === 'unreadable');
    const name = owner.folder || 'the project';
    const why =
      (project.isSparse && 'the checkout is sparse') ||
      (unreadable && `${unreadable} cannot be read`) ||
      (entries.doubts.get(owner) ??
        (!named &&
        !code.some((path) => entries.starts.has(path) || (entries.exposed.has(path) && reach.has(path)))
          ? `no entry point of ${name} was found`
          : unreached >= MANY &&
            unreached > code.length / 2 &&
            `most of ${name} is unreached, so an entry point is probably missing`));
    if (why)
      doubts.set(owner, low('unknown-entries', `${why} (entry points can be named in ${SETTINGS})`, true));
  }
  return doubts;
}

/** Whether others can import any of a package's files by its path. */
function isOpen({ manifest }: Package): boolean {
  const isPublished = ['files', 'publishConfig', 'repository'].some((key) => key in manifest);
  return isPublished && !manifest.private && manifest.exports === undefined && 'version' in manifest;
}

export function publicRisk({ packages, entries }: Graph, path: string): Risk | undefined {
  const [owner, wildcard] = [packages.of(path), entries.exposed.get(path)];
  if (wildcard) return medium(`${manifestOf(owner)} lets others import it through "${wildcard}"`);
  if (!isOpen(owner)) return undefined;
  const shipped = stringsIn(owner.manifest.files).map((it) =>
    pathOf(owner.folder, it.replace(/[^/]*\*.*/, '')),
  );
  // Built files are shipped in place of their source.
  const isShipped =
    shipped.length === 0 || shipped.some((it) => isWithin(it, path) || /(^|\/)(dist|build|lib|es)$/.test(it));
  return isShipped
    ? medium(
        `it is a public export: ${manifestOf(owner)} has no "exports", so users can import it by its path`,
      )
    : undefined;
}

/** Why a file that nothing reaches may be in use all the same. */
export function fileDoubts(graph: Graph, reach: Reach, path: string): Risk[] {
  const { project, packages, finder, entries, incoming } = graph;
  const { exports, acts, isProgram, hasDecorators, problem } = project.facts(path);
  const owner = packages.of(path);
  const folders = ancestorsOf(path).filter((folder) => folder.length > owner.folder.length);
  const isUnvisited = (folder: string) =>
    !finder.within(folder).some((file) => isCode(file) && reach.has(file) && !isConventional(file));
  // A folder that the package itself mostly leaves alone is there for its users.
  const isApart = (folder: string) => {
    const code = finder.within(folder).filter((file) => isCode(file) && !isConventional(file));
    return code.filter((file) => reach.has(file)).length < code.length / 2;
  };
  const top = folders.at(-1);
  const exposure = publicRisk(graph, path);
  // What is deprecated stays for the users who still import it.
  const isForUsers = () =>
    top === undefined || isApart(top) || /deprecat/i.test(`${path} ${project.read(path) ?? ''}`);
  const risks = [
    exposure && (owner.manifest.private !== true && isForUsers() ? low('public', exposure.text) : exposure),
  ];

  if (isAsset(path)) {
    if (folders.some((folder) => /^(public|static|www)$/.test(nameOf(folder))))
      risks.push(
        FOR_PLATFORMS.test(stemOf(path))
          ? low('public', 'it is named like an image that browsers or other sites ask for')
          : medium('it is served at a public address, which something outside the repository may use'),
      );
    else if (
      top === undefined ||
      (isUnvisited(top) &&
        (project.files.has(`${top}/README.md`) ||
          !/^(assets?|styles?|css|fonts|images?|img|icons)$/.test(nameOf(top))))
    )
      risks.push(
        low('by-hand', 'it lies apart from the code, where a person or another toolchain may use it'),
      );
  } else {
    const byName = folders.find(
      (folder) => LOADED_BY_NAME.test(nameOf(folder)) && isUnvisited(folder) && !entries.skipped.has(path),
    );
    const isScriptLike = isProgram === true || (acts === true && exports?.length === 0);
    const isByHand =
      isProgram === true ||
      folders.some((it) => RUN_BY_HAND.test(nameOf(it))) ||
      (isScriptLike && (top === undefined || !incoming.has(path)));
    risks.push(
      problem && low('unparsed', 'it could not be parsed'),
      byName === undefined
        ? undefined
        : low(
            'reflection',
            `nothing imports any file of ${byName}, which a framework may load by name`,
            true,
          ),
      /(^|\/)(models|entities)\/|\.(model|entity)\./.test(path) && !exports?.every(({ isType }) => isType)
        ? low('reflection', 'it may be a model that an ORM finds by name')
        : undefined,
      hasDecorators ? low('reflection', 'its decorators may register it by reflection') : undefined,
      exports?.some(({ name }) => /^(handler|lambdaHandler|onRequest\w*|GET|POST)$/.test(name))
        ? low('reflection', 'it exports a handler, which a platform may call by name')
        : undefined,
      isByHand && !isScratch(path) ? low('by-hand', 'it may be a script that people run by hand') : undefined,
    );
  }
  return risks.filter((risk) => risk !== undefined);
}
