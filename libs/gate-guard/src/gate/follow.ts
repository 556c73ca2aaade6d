import { posix } from 'node:path';
import { ecosystems, NOT_OURS, runners, tools } from '../ecosystems';
import { readMake } from './make';
import { PACKAGE_MANAGERS, scriptsIn, scriptsStarted } from './packages';
import { commandsOf } from './shell';

/** What the gate's commands lead to. */
export interface Reach {
  tools: Set<string>;
  /** By package.json, the names of scripts. */
  scripts: Map<string, Set<string>>;
  /** By makefile, its goals. */
  goals: Map<string, Set<string>>;
  /** Scripts and configuration files that count as a whole, whether they exist or not. */
  files: Map<string, 'script_changed' | 'config_changed'>;
  /** Programs that are run by name, and are tests themselves. */
  programs: Set<string>;
  /** Globs of such programs, as in `for f in test/*.sh`. */
  globs: string[];
  /** The marks of the tests that pytest is told to leave out. */
  marks: string[];
  /** The paths and globs that runners are told to test, and to leave out. */
  included: string[];
  excluded: string[];
}

export interface Files {
  has(path: string): boolean;
  read(path: string): string | undefined;
  matching(pattern: RegExp): string[];
}

const INTERPRETER = /^((ba|z|da|k)?sh|source|\.|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh)$/;
const WRAPPER =
  /^(\w+=.*|-.*|\d+\w?|[!{]|if|then|else|elif|do|while|until|exec|time|timeout|env|sudo|nice|command|xargs|cross-env|npx|uvx?|poetry|pipenv|run|xvfb-run)$/s;
const STARTS_NOTHING =
  /^(echo|printf|test|\[\[?|grep|cat|ls|rm|cp|mv|mkdir|touch|which|for|case|sed|awk|git|pip3?|apt(-get)?|brew)$/;
const NAMES_CONFIG = /^(-[cp]|--(config(-file)?|project|rcfile|settings))$/;
const PRELOADS = /^(-r|--(require|import|loader|test-reporter|test-global-setup))$/;
const ONLY_READS = /^(-[ncl]|--check|--test)$/;
const LEAVES_OUT = /^--(ignore(-glob)?|exclude|deselect|testPathIgnorePatterns)$/;
const STARTS_PROGRAMS =
  /child_process|\b(execa|zx|subprocess|os\.system|runpy|pytest\.main|unittest\.TestLoader|django|new Mocha)\b|\brun\b.*node:test/;
const TOOLING = /(^|\/)\.?(scripts?|bin|tools|ci)\//;
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

/** Whether a program runs other checks, as opposed to being a test or the product itself. */
function isRunner(path: string, text: string): boolean {
  if (TOOLING.test(path) || STARTS_PROGRAMS.test(text)) return true;
  if (
    /\b(readdir|glob|listdir|discover)/.test(text) &&
    /\b(require|import|import_module)\((?!['"][^'"]*['"]\))/.test(text)
  )
    return true;
  const asserts = /\b(assert|expect|throw|raise|exit|def test|(test|it)\()/.test(text);
  return /test|check|verify|gate|run|lint/.test(posix.basename(path)) && !asserts;
}

export function follow(commands: string[], files: Files): Reach & { mention: (text: string) => void } {
  const reach: Reach = {
    tools: new Set(),
    scripts: new Map(),
    goals: new Map(),
    files: new Map(),
    programs: new Set(),
    globs: [],
    marks: [],
    included: [],
    excluded: [],
  };
  const seen = new Set<string>();
  /** What `for` loops go over. Any other glob at the start of a command is a pattern of a `case`. */
  const looped = new Set<string>();
  const isNew = (...key: string[]) => !seen.has(key.join('\0')) && Boolean(seen.add(key.join('\0')));
  const note = (map: Map<string, Set<string>>, path: string, names: string[]) =>
    map.set(path, new Set([...(map.get(path) ?? []), ...names]));

  /** A path may be meant from the working folder or the script's, and after a variable also from the top. */
  function locate(word: string, folders: string[]): string {
    const plain = word.replace(/^.*[$)}][^/]*\//, '');
    const paths = (plain === word ? folders : [...folders, '.']).map((folder) => posix.join(folder, plain));
    return paths.find((path) => files.has(path)) ?? paths[0] ?? word;
  }

  function script(text: string, start: string, home = start): void {
    if (!isNew('text', text, start, home)) return;
    let folder = start;
    const variables = new Map<string, string>();
    for (const raw of commandsOf(text)) {
      const words = raw.flatMap((word) => {
        const filled = word.replace(
          /\$\{?(\w+)\}?/g,
          (reference, name: string) => variables.get(name) ?? reference,
        );
        return filled === word || word.includes('=')
          ? filled.slice(0, 10_000)
          : filled.split(' ').filter(Boolean);
      });
      for (const word of words) {
        const [, name, value] = /^(\w+)=(.*)/.exec(word) ?? [];
        if (name && value !== undefined) variables.set(name, value.replace(/^\$\{\w+:-(.*)\}$/, '$1'));
        if (value !== undefined && word.includes('$('))
          script(word.slice(word.indexOf('$(') + 2), folder, home);
      }
      const [, loopVariable, list] = /^(?:(?:do|then) )?for (\w+) in (.*)/.exec(words.join(' ')) ?? [];
      if (loopVariable && list) variables.set(loopVariable, list);
      for (const word of list?.split(' ') ?? []) looped.add(word).add(`./${word}`);
      const to = /^(?:(?:do|then) )?(?:cd|pushd)(?: (\S+)|$)/.exec(words.join(' '));
      const path = to?.[1] ?? '';
      if (to) folder = path.includes('$') ? start : posix.join(folder, looped.has(path) ? '*' : path);
      // A `cd` may have been in a subshell, which has ended.
      else for (const from of new Set([folder, start])) command(words, [from, home]);
    }
  }

  function command(words: string[], folders: string[]): void {
    const [folder = '.'] = folders;
    let isFirst = true;
    for (const [index, word] of words.entries()) {
      const args = words.slice(index + 1);
      const program = posix.basename(word);
      if (WRAPPER.test(word)) continue;
      if (isFirst && STARTS_NOTHING.test(word)) return;
      if (/^(npm|pnpm|yarn):/.test(word)) packages('npm', ['run', word.replace(/^\w+:/, '')], folder);
      else if (/\s/.test(word) && !word.startsWith('$(dirname')) script(word, folder);
      else if (PACKAGE_MANAGERS.test(program)) packages(program, args, folder);
      else if (/^g?make$/.test(program)) make(args, folder);
      else if ((/\.sh$/.test(word) || (isFirst && word.includes('/'))) && !word.includes('node_modules/'))
        file(locate(word, folders), folder);
      if (isFirst && looped.has(word)) noteGlobs([word, ...args], folders);
      if (INTERPRETER.test(program) && (isFirst || program !== '.')) interpret(program, args, folders);
      if (tools.has(program) && (program !== 'node' || args.includes('--test'))) tool(program, args, folders);
      isFirst = false;
    }
  }

  /** A loop's variable stands for all of its globs, which come one after the other. */
  function noteGlobs(words: string[], folders: string[]): void {
    for (const word of words) {
      if (!/^\S*\*\S*$/.test(word) || !/[./]\S/.test(word)) return;
      reach.globs.push(locate(word, folders));
    }
  }

  function interpret(program: string, args: string[], folders: string[]): void {
    const [folder = '.'] = folders;
    if (program === 'node' && args.includes('--run')) return packages('npm', ['run', ...args], folder);
    for (const [index, arg] of args.entries()) {
      const flag = args[index - 1] ?? '';
      if (arg.startsWith('-') || (arg === 'run' && index === 0)) continue;
      if (/^-\w*[ce]$/.test(flag) && /\s/.test(arg)) return;
      const path = locate(flag === '-m' ? `${arg.replaceAll('.', '/')}.py` : arg, folders);
      const found = [path, `${path}.js`].find((it) => files.has(it));
      if (found && !args.includes('--test')) file(found, folder);
      if (!args.some((it) => ONLY_READS.test(it))) noteGlobs(args.slice(index), folders);
      const name = /node_modules\/(?:\.bin\/)?([\w-]+)/.exec(arg)?.[1];
      if (name && tools.has(name)) tool(name, args.slice(index + 1), folders);
      if (!PRELOADS.test(flag)) return;
    }
  }

  function tool(name: string, args: string[], folders: string[]): void {
    reach.tools.add(name);
    const words = args.flatMap((arg) => /^(--?[\w-]+)=(.*)/.exec(arg)?.slice(1) ?? arg);
    for (const [index, word] of words.entries()) {
      const flag = words[index - 1] ?? '';
      if (word.startsWith('-')) continue;
      if (flag === '-m') reach.marks.push(...marksLeftOutBy(word));
      const path = locate(word.replace(/\/?\.\.\.$|::.*/, '') || '.', folders);
      // A tsconfig has a description of its own.
      if (NAMES_CONFIG.test(flag) || PRELOADS.test(flag)) {
        if (files.has(path) && !/tsconfig|pyproject|setup\.cfg|tox\.ini/.test(path))
          reach.files.set(path, 'config_changed');
      } else if (runners.has(name)) (LEAVES_OUT.test(flag) ? reach.excluded : reach.included).push(path);
    }
  }

  function file(path: string, folder: string): void {
    if (!files.has(path) || !isNew('file', path, folder)) return;
    const text = files.read(path) ?? '';
    const isProgram = ecosystems.some(({ programs }) => programs?.test(path));
    if (isProgram && !isRunner(path, text)) {
      reach.programs.add(path);
      return;
    }
    reach.files.set(path, 'script_changed');
    for (const [, name = ''] of isProgram
      ? text.matchAll(/(?:from |import\(?|require\() ?['"](\.[^'"]*)['"]/g)
      : []) {
      const imported = posix.join(posix.dirname(path), name);
      if (TOOLING.test(imported)) for (const ending of ['', '.js', '.ts']) file(imported + ending, folder);
    }
    if (isProgram || /^#!.*\b(node|python)/.test(text)) mention(text);
    else if (!/(^|\/)(mvnw|gradlew)$/.test(path)) script(text, folder, posix.dirname(path));
  }

  /** For code that is not followed: any tool that it names may be run. */
  function mention(text: string): void {
    for (const word of text.match(/[\w-]+/g) ?? [])
      if (tools.has(word) && word !== 'node') reach.tools.add(word);
  }

  function packages(program: string, args: string[], from: string): void {
    const { scripts, isEverywhere, folder = '.' } = scriptsStarted(program, args);
    let home = posix.join(from, folder);
    while (!files.has(posix.join(home, 'package.json')) && home !== posix.dirname(home))
      home = posix.dirname(home);
    const others =
      isEverywhere || from.includes('*')
        ? files.matching(/\/package\.json$/).filter((path) => !NOT_OURS.test(path))
        : [];
    for (const path of [posix.join(home, 'package.json'), ...others]) {
      note(reach.scripts, path, scripts);
      if (!isNew('scripts', path, ...scripts)) continue;
      for (const [name, text] of Object.entries(
        orNothing(() => scriptsIn(files.read(path) ?? '', scripts)) ?? {},
      ))
        if (isNew('script', path, name)) script(text, posix.dirname(path));
    }
  }

  function make(args: string[], from: string): void {
    const valueOf = (flag: string) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
    const folder = posix.join(from, valueOf('-C') ?? '.');
    const given = valueOf('-f');
    const named = args.filter(
      (arg, index) => !/^-|=|^\d+$/.test(arg) && !/^-[Cf]$/.test(args[index - 1] ?? ''),
    );
    const goals = new Set(named.length > 0 ? named : ['']);
    const paths = new Set((given ? [given] : MAKEFILES).map((name) => posix.join(folder, name)));
    if (!isNew('make', ...paths, ...goals)) return;
    // A rule in one file may need a target of another.
    for (let known = 0; known < goals.size + paths.size;) {
      known = goals.size + paths.size;
      for (const path of paths) {
        const { targets, includes } = readMake(files.read(path) ?? '', [...goals]);
        for (const target of targets) if (target) goals.add(target);
        for (const include of includes) paths.add(posix.join(folder, include));
      }
    }
    for (const path of paths) {
      note(reach.goals, path, [...goals]);
      for (const recipe of readMake(files.read(path) ?? '', [...goals]).recipes) script(recipe, folder);
    }
  }

  for (const text of commands) script(text, '.');
  return { ...reach, mention };
}

/** The marks that an expression such as `not slow and not (db or net)` rules out. */
export function marksLeftOutBy(expression: string): string[] {
  return [...expression.matchAll(/\bnot +(\w+|\([^)]*\))/g)].flatMap(
    ([, marks = '']) => marks.match(/\w+/g) ?? [],
  );
}

/** Undefined where a file cannot be parsed. */
export function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
