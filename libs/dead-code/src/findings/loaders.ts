import { nameOf, parentOf, pathOf } from '@steward/folder';
import { isConventional } from '../entries/entries';
import type { Framework } from '../entries/frameworks';
import { brandOf, commandsOf, isUnderstood, type Command } from '../entries/programs';
import type { Graph } from '../graph/graph';
import type { Reach } from '../graph/reach';
import { extensionOf, isCode, isConfig } from '../project/kinds';
import { fieldsOf, type Package } from '../project/packages';
import { isScratch, RUN_BY_HAND } from './doubts';

/** What may load a package's files with no import. */
export interface Loaders {
  /** A program of unknown conventions that runs the package, and so decides where it starts. */
  driver?: string;
  /** A dependency, script or configuration of unknown conventions. */
  unknown?: string;
  /** The dependencies of unknown conventions that an app's code imports, any of which may be its framework. */
  hosts: string[];
  /** A file in another language, whose program may load files by names that are put together. */
  foreign?: string;
  /** The tools that it has, known or not, by the words that they go by. */
  tools: Map<string, string>;
}

const STARTS = /^(start|serve|dev|develop|build)$/;
const FOREIGN = /^\.(py|rb|php|go|rs|java|kt|cs|swift|dart|exs?|erb|twig|liquid|njk|jinja2?|cshtml|gohtml)$/;

/** Returns what tells a package's loaders. It works out no more than it is asked. */
export function loaderFinder(graph: Graph, reach: Reach): (owner: Package) => Loaders {
  const known = new Map<Package, Loaders>();
  return (owner) => {
    if (!known.has(owner)) known.set(owner, loadersOf(graph, reach, owner));
    return known.get(owner) as Loaders;
  };
}

function loadersOf(
  { project, packages, finder, entries, links }: Graph,
  reach: Reach,
  owner: Package,
): Loaders {
  const paths = entries.membersOf(owner);
  const frameworks = entries.frameworksOf(owner);
  const isPartOf = (name: string, { when, programs = [] }: Framework) =>
    programs.includes(name) || when.some((sign) => brandOf(sign.replace('*', '')) === brandOf(name));
  const isUnknown = (name: string) => !isUnderstood(name) && !frameworks.some((it) => isPartOf(name, it));

  const [libraries, configured] = [new Set<string>(), new Set<string>()];
  for (const path of paths)
    for (const name of links.get(path)?.dependencies ?? [])
      (isConfig(path) ? configured : libraries).add(name);
  const own = commandsOf(owner);
  const top = packages.of('package.json');
  const programs = [...own, ...(top === owner ? [] : commandsOf(top))].map(({ program }) => program);
  const settings = paths.filter(
    (path) => parentOf(path) === owner.folder && /.\.config\.|^\.\w+rc\b/.test(nameOf(path)),
  );
  const settingsOf = (path: string) => nameOf(path).replace(/^\.(\w+)rc\b.*/, '$1');
  const declared = ['dependencies', 'devDependencies'].flatMap((it) =>
    Object.keys(fieldsOf(owner.manifest[it])),
  );
  // What the code does not import is there for something else.
  const unimported = declared.filter((name) => !libraries.has(name) && !packages.named(name));
  const isTool = (name: string) => configured.has(name) || name in fieldsOf(owner.manifest.devDependencies);
  const tools = [...programs, ...settings.map(settingsOf), ...unimported.filter(isTool)];

  const isLibrary = ['exports', 'module', 'files', 'bin'].some((key) => key in owner.manifest);
  const drives = ({ script, program, words }: Command) =>
    (isLibrary ? /^(start|serve)$/.test(script) : [script, words[0] ?? ''].some((it) => STARTS.test(it))) &&
    isUnknown(program) &&
    !words.some((word) => isCode(word) && finder.at(pathOf(owner.folder, word)).length > 0);
  const isRunByKnown = frameworks.some(
    (it) => it.entries && !it.isSideshow && own.some(({ program }) => isPartOf(program, it)),
  );
  const driver = isRunByKnown ? undefined : own.find(drives)?.program;
  const foreign = paths.find(
    (path) =>
      FOREIGN.test(extensionOf(path)) &&
      !isConventional(path) &&
      !isScratch(path) &&
      !RUN_BY_HAND.test(nameOf(parentOf(path))),
  );
  const computed = paths.find(
    (path) => project.facts(path).loadsUnknown && reach.has(path) && !isConventional(path),
  );
  const started = new Set(
    paths.flatMap((it) => (reach.has(it) && !isConventional(it) ? (links.get(it)?.dependencies ?? []) : [])),
  );
  return {
    driver,
    hosts: isLibrary
      ? []
      : declared.filter((name) => started.has(name) && !packages.named(name) && isUnknown(name)),
    foreign,
    unknown:
      driver ??
      [...programs, ...unimported].find(isUnknown) ??
      settings.find((path) => isUnknown(settingsOf(path)) && !/^\.(npm|yarn|nvm|env)rc/.test(nameOf(path))) ??
      foreign ??
      computed,
    tools: new Map(
      tools.map((name) => [brandOf(name), name] as const).filter(([brand]) => !COMMON.test(brand)),
    ),
  };
}

/** Words that name code as often as they name a tool. */
const COMMON =
  /^(.{0,2}|types?|node|test|testing|run|open|http|serve|wait|echo|cat|del|exit|true|touch|git|npm|lint|cross|globals|patch|release|standard|app|core|react|vue)$/;
