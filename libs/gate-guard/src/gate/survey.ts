import { posix } from 'node:path';
import picomatch from 'picomatch';
import { parse as parseYaml } from 'yaml';
import { NOT_OURS, runners, settings, WORKFLOWS } from '../ecosystems';
import type { FileEdit } from '../model';
import { follow, marksLeftOutBy, orNothing, type Files, type Reach } from './follow';

/** The files that a change starts from. */
interface Tree {
  paths: string[];
  /** A text is undefined if the file is too large. */
  read(paths: string[]): Promise<(string | undefined)[]>;
}

export interface GateSettings {
  /** The gate's own command, and its setup. */
  commands: string[];
  /** The forge's checks are the gate, so it also runs what the CI workflows do. */
  runsWorkflows: boolean;
}

export interface Gate extends Pick<Reach, 'tools' | 'scripts' | 'goals' | 'files' | 'programs' | 'marks'> {
  /** Whether the gate runs this file as a program, since a glob matches it. */
  runsByGlob(path: string): boolean;
  /** Whether a test that the gate finds at one path may be lost at the other. */
  losesSight(from: string, to: string): boolean;
  /** Whether the gate must be surveyed again after this edit. */
  dependsOn(edit: FileEdit): boolean;
}

/** Where runners keep their lists of files, which are read as text since many of them are programs. */
const RUNNER_CONFIG =
  /(^|\/)((jest|vitest|vite|ava|playwright)\.config\.\w+|\.mocharc\.\w+|pytest\.ini|pyproject\.toml)$|^(package\.json|setup\.cfg|tox\.ini)$/;
const FILE_LIST =
  /\b(testMatch|roots|include|spec|testDir|testpaths|(testPathIgnorePatterns|exclude|testIgnore|norecursedirs))["']?\s*[:=]\s*(\[[^\]]*\]|.*)/g;

/** Works out what these commands run, reading only the files that they lead to. */
export async function surveyGate(given: GateSettings, tree: Tree): Promise<Gate> {
  const all = new Set(tree.paths);
  const texts = new Map<string, string | undefined>();
  // Each pass asks for the files that the last one found, so there is one read for each level of scripts.
  for (;;) {
    const looked = new Set<string>();
    const wanted = new Set<string>();
    const listings = new Map<string, { pattern: RegExp; paths: string[] }>();
    const files: Files = {
      has: (path) => Boolean(looked.add(path)) && all.has(path),
      read(path) {
        if (files.has(path)) wanted.add(path);
        return texts.get(path);
      },
      matching(pattern) {
        const listing = listings.get(pattern.source) ?? {
          pattern,
          paths: tree.paths.filter((path) => pattern.test(path)),
        };
        listings.set(pattern.source, listing);
        return listing.paths;
      },
    };
    const reach = survey(given, files);
    const missing = [...wanted].filter((path) => !texts.has(path));
    if (missing.length === 0) {
      const patterns = [...listings.values()].map(({ pattern }) => pattern);
      return {
        ...reach,
        runsByGlob: globMatcher(reach.globs),
        losesSight: sightOf(reach),
        dependsOn: dependenceOn(wanted, looked, patterns),
      };
    }
    const read = await tree.read(missing);
    for (const [index, path] of missing.entries()) texts.set(path, read[index]);
  }
}

/** It stands apart so that a gate, which is remembered, does not keep the list of all files alive. */
function dependenceOn(read: Set<string>, looked: Set<string>, listed: RegExp[]): Gate['dependsOn'] {
  return ({ path, before, after }) =>
    read.has(path) || (!(before && after) && (looked.has(path) || listed.some((it) => it.test(path))));
}

function stepsIn(workflow: unknown): string[] {
  if (typeof workflow !== 'object' || workflow === null) return [];
  return Object.entries(workflow).flatMap(([key, value]) =>
    key === 'run' && typeof value === 'string' ? value : stepsIn(value),
  );
}

function survey({ commands, runsWorkflows }: GateSettings, files: Files): Reach {
  const workflows = runsWorkflows ? files.matching(WORKFLOWS).filter((path) => /\.ya?ml$/.test(path)) : [];
  const steps = workflows.flatMap(
    (path) => orNothing(() => stepsIn(parseYaml(files.read(path) ?? '', { logLevel: 'error' }))) ?? [],
  );
  const { mention, ...reach } = follow([...commands, ...steps], files);
  for (const { files: pattern, tools, read, hasCommands } of settings) {
    if (!hasCommands || !tools?.some((tool) => reach.tools.has(tool))) continue;
    for (const path of files.matching(pattern).filter((it) => !it.includes('/')))
      mention(JSON.stringify(orNothing(() => Object.values(read(files.read(path) ?? ''))) ?? []));
  }
  if (![...reach.tools].some((tool) => runners.has(tool))) return reach;
  for (const path of files.matching(RUNNER_CONFIG).filter((it) => !NOT_OURS.test(it))) {
    // A coverage tool's lists have the same names, and are not of tests.
    const text = (files.read(path) ?? '').replace(/\bcoverage["']?\s*:\s*\{[^}]*\}/g, '');
    for (const [expression] of text.matchAll(/(?<![\w-])-m\b.*/g))
      reach.marks.push(...marksLeftOutBy(expression));
    for (const [, key = '', isExclusion, list = ''] of text.matchAll(FILE_LIST)) {
      if (/^(in|ex)clude$/.test(key) && !path.includes('vite')) continue;
      const patterns = /['"]/.test(list)
        ? [...list.matchAll(/(['"])(.*?)\1/g)].map((it) => it[2] ?? '')
        : list.split(/\s+/);
      const paths = patterns
        .filter(Boolean)
        .map((it) =>
          posix.join(
            posix.dirname(path),
            isExclusion && !it.startsWith('<') ? '**' : '',
            it.replace('<rootDir>', '.'),
          ),
        );
      (isExclusion ? reach.excluded : reach.included).push(...paths);
    }
  }
  return reach;
}

function globMatcher(globs: string[]): (path: string) => boolean {
  return picomatch(
    globs.filter((it) => it.length < 1000),
    { dot: true, nonegate: true },
  );
}

/** A path also stands for what is in it. */
function matcherOf(patterns: string[]): (path: string) => boolean {
  const globs = patterns.map((it) => it.replace(/\/$/, '')).filter(Boolean);
  return globMatcher(globs.flatMap((it) => (it === '.' ? '**' : [it, `${it}/**`])));
}

function sightOf({ tools, globs, included, excluded }: Reach): Gate['losesSight'] {
  const [isIncluded, isExcluded] = [matcherOf(included), matcherOf(excluded)];
  const isRun = globMatcher(globs);
  const isNamed = matcherOf(included.filter((it) => /\*[^/]*\.[^/]*$/.test(it)));
  const conventions = [...tools].flatMap((tool) => runners.get(tool) ?? []);
  return (from, to) => {
    const isLost = (finds: (path: string) => boolean) => finds(from) && !finds(to);
    return (
      isLost((path) => isIncluded(path) || isRun(path)) ||
      isLost((path) => !isExcluded(path)) ||
      (!isNamed(to) && conventions.some((pattern) => isLost((path) => pattern.test(path))))
    );
  };
}
