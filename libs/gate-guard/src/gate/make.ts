import { group } from '../readers';

/** These change how every recipe runs. */
const GLOBAL =
  /^(\.(IGNORE|ONESHELL|SHELLFLAGS|DEFAULT_GOAL|DEFAULT|RECIPEPREFIX|EXPORT_ALL_VARIABLES)|SHELL|MAKEFLAGS|PATH|include|export)$/;
const ASSIGNMENT = /^(?:(export|override) +)?([^\s:=#]+)\s*(?:[:+?!]|::)?=\s*(.*)/;

interface MakeRun {
  /** The rules and variables that the goals depend on, by name. */
  parts: Record<string, unknown>;
  /** Their recipes, with plain variables filled in. */
  recipes: string[];
  includes: string[];
  /** The targets that are reached. */
  targets: string[];
}

/** What `make` would use of a makefile for these goals. The empty goal stands for the default one. */
export function readMake(text: string, goals: string[]): MakeRun {
  const entries: [string, string][] = [];
  const values = new Map<string, string>();
  const needs = new Map<string, string[]>();
  const conditions: string[] = [];
  let current: string[] = [];
  let isDefining = false;
  const add = (names: string[], line: string) => {
    for (const name of names)
      entries.push([name, line], ...conditions.map((it): [string, string] => [name, it]));
  };

  for (const raw of text.replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/)) {
    const line = raw.startsWith('\t') ? raw.trim() : raw.replace(/#.*/, '').trim();
    if (line === '' || /^@?#/.test(line)) continue;
    const [, exported, variable, value = ''] = ASSIGNMENT.exec(line) ?? [];
    if (line === 'endef') isDefining = false;
    else if (isDefining || (raw.startsWith('\t') && current.length > 0)) add(current, `\t${line}`);
    else if (/^define /.test(line)) [isDefining, current] = [true, line.split(/\s+/).slice(1, 2)];
    else if (/^ifn?(eq|def)\b/.test(line)) conditions.push(line);
    else if (/^else\b/.test(line)) conditions.push(`${conditions.pop() ?? ''} ${line}`);
    else if (line === 'endif') conditions.pop();
    else if (/^[-s]?include /.test(line)) add(['include'], line);
    else if (variable) {
      add(exported === 'export' ? [variable, 'export'] : [variable], line);
      values.set(variable, value);
      current = [];
    } else if (line.includes(':')) {
      const [head = '', ...rest] = line.split(/::?/);
      const [prerequisites = '', ...recipe] = rest.join(':').split(';');
      current = head.trim().split(/\s+/);
      add(current, prerequisites.trim());
      if (recipe.length > 0) add(current, `\t${recipe.join(';').trim()}`);
      for (const name of current) needs.set(name, [...(needs.get(name) ?? []), prerequisites]);
    } else add(['export'], line);
  }

  const expand = (line: string, depth = 5): string =>
    line.replace(/\$[({]([\w.-]+)[)}]/g, (reference, name: string) =>
      name === 'MAKE'
        ? 'make'
        : depth > 0 && line.length < 10_000
          ? expand(values.get(name) ?? reference, depth - 1)
          : reference,
    );
  const wordsIn = (line: string) =>
    expand(line)
      .split(/[\s|]+/)
      .filter(Boolean);
  const all = group(entries);
  const first = values.get('.DEFAULT_GOAL') ?? [...needs.keys()].find((name) => !/^\.|%/.test(name)) ?? '';
  const targets = new Set(goals.map((goal) => goal || first));
  const used = new Set(Object.keys(all).filter((name) => GLOBAL.test(name)));
  for (const target of targets) {
    for (const [name, lists] of needs) {
      const [start = '', end] = name.split('%');
      const isMatch =
        end === undefined ? wordsIn(name).includes(target) : target.startsWith(start) && target.endsWith(end);
      if (!isMatch) continue;
      used.add(name);
      if (end === undefined) for (const needed of lists.flatMap(wordsIn)) targets.add(needed);
    }
  }
  const linesOf = (name: string) => (Object.hasOwn(all, name) ? (all[name] as string[]) : []);
  for (const name of used)
    for (const [, variable = ''] of linesOf(name)
      .join()
      .matchAll(/\$[({](?:call )?([\w.-]+)/g))
      used.add(variable);

  const phony = linesOf('.PHONY').flatMap(wordsIn);
  const isWanted = (name: string) => linesOf(name).length > 0 && !/VERSION$/i.test(name);
  return {
    parts: Object.fromEntries(
      [...used].filter(isWanted).map((name) => [name, [linesOf(name), phony.includes(name)]]),
    ),
    recipes: [...used]
      .flatMap(linesOf)
      .flatMap((line) =>
        line.startsWith('\t') ? expand(line.replace(/^[\t@+-]+/, '')).replaceAll('$$', '$') : [],
      ),
    includes: linesOf('include').flatMap((line) => (line.includes('include ') ? wordsIn(line).slice(1) : [])),
    targets: [...targets],
  };
}
