import { posix } from 'node:path';
import { shellQuote } from '@steward/process';
import { folderOf, joinPath, type Files } from '../files';
import { ANY_TEXT, type FailedTest, type Runner } from '../model';
import type { Invocation } from './invocations';
import { written, type Word } from './shell';

interface Recipe {
  /** The files that it runs. */
  files: RegExp;
  /** The flags that take the next word even if it is a path. Any other flag is taken to have a value that is none. */
  takesPath: RegExp;
  /** The flags that are known to take no value. */
  bare: RegExp;
  /** The flags that choose tests, or that only cost time. */
  dropped: RegExp;
  commands: (call: Call) => string[];
}

interface Call {
  head: string;
  flags: Word[];
  /** What follows `--` or `-args`, with that word. */
  rest: Word[];
  tests: FailedTest[];
  /** A path of the repository, as the runner's folder sees it. It never starts with a dash. */
  from: (path: string) => string;
}

const unique = <T>(items: T[]) => [...new Set(items)];
const quoted = (words: string[]) => unique(words).map(shellQuote).join(' ');
const escape = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Reporters change a name's white space and the joints of its suites, so those match loosely. */
function javascriptPattern(tests: FailedTest[]): string {
  const loosely = (text: string) =>
    escape(text)
      .replace(/\\\\([bfnrtv])/g, (written, letter: string) => `(?:${written}|[\\${letter}])`)
      .replace(/\s+(> )?/g, (_, joint?: string) => (joint ? '(?:\\s+[>›])?\\s+' : '\\s+'));
  const names = tests
    .flatMap(({ selector }) => selector.trim() || [])
    .map((it) => it.split(ANY_TEXT).map(loosely).join('[^]*'));
  // A file that could not be loaded is only loaded.
  return names.length > 0 ? `^\\s*(?:${unique(names).join('|')})\\s*$` : '^(?!)';
}

/** From Node 21 on, a file's path is a glob. */
function nodePath(path: string): string {
  const glob = path.replace(/[[*?({]/g, '[$&]');
  if (glob === path) return shellQuote(path);
  return `"$(case $(node -v) in (v20.*) printf %s ${shellQuote(path)};; (*) printf %s ${shellQuote(glob)};; esac)"`;
}

const JAVASCRIPT = /\.([cm]?[jt]sx?|vue|svelte)$/;

export const recipes: Record<Runner, Recipe> = {
  node: {
    files: JAVASCRIPT,
    takesPath:
      /^(-r|--(require|import|(experimental-)?loader|env-file.*|tsconfig|test-(reporter.*|global-setup|coverage-(in|ex)clude)))$/,
    bare: /^--(test|test-(only|force-exit)|enable-.*|experimental-(?!loader|test-isolation|default-type).*|expose.*|trace-.*)$/,
    dropped: /^--(test|test-(name-pattern|shard|coverage-.*)|experimental-test-coverage)$/,
    commands: ({ head, flags, tests, from }) => [
      `${head} ${written(flags)} --test --test-name-pattern=${shellQuote(javascriptPattern(tests))} ${unique(tests.map(({ file }) => nodePath(from(file)))).join(' ')}`,
    ],
  },
  jest: {
    files: JAVASCRIPT,
    takesPath:
      /^(-c|--(config|rootDir|roots|projects|selectProjects|reporters|setupFiles\w*|env|testEnvironment|outputFile|\w+(Directory|Patterns?|From|Match|Regex|Runner|Setup|Teardown)))$/,
    bare: /^(-i|--(ci|coverage|runInBand|verbose|silent|forceExit|passWithNoTests|detectOpenHandles|runTestsByPath|findRelatedTests))$/,
    dropped:
      /^(-[to]|--(testNamePattern|testPathPatterns?|shard|coverage|collectCoverage|onlyChanged|changedSince|findRelatedTests|runTestsByPath|passWithNoTests))$/,
    commands: ({ head, flags, tests, from }) => [
      `${head} ${quoted(tests.map(({ file }) => from(file)))} ${written(flags)} --runTestsByPath --passWithNoTests --coverage=false --testNamePattern=${shellQuote(javascriptPattern(tests))}`,
    ],
  },
  vitest: {
    files: JAVASCRIPT,
    takesPath:
      /^(-[cr]|--(config|root|dir|project|workspace|exclude|reporter|environment|outputFile.*|coverage\..*))$/,
    bare: /^--(run|coverage|globals|silent|passWithNoTests)$/,
    dropped: /^(-t|--(testNamePattern|shard|coverage(\..*)?|changed|run|passWithNoTests))$/,
    commands: ({ head, flags, tests, from }) => [
      `${head} run ${quoted(tests.map(({ file }) => from(file)))} ${written(flags)} --passWithNoTests --coverage.enabled=false --testNamePattern=${shellQuote(javascriptPattern(tests))}`,
    ],
  },
  pytest: {
    files: /\.(py|rst|txt|md)$/,
    takesPath:
      /^(-[ckmop]|--(rootdir|confcutdir|config-file|basetemp|ignore(-glob)?|deselect|junit-?xml|cov(-config)?|ds|html|log-file))$/,
    bare: /^-([qvxsl]+|r\w+)$/,
    dropped: /^--(lf|last-failed|splits|group)$/,
    commands({ head, flags, tests, from }) {
      const run = `${head} ${written(flags)}`;
      const idOf = ({ file, selector }: FailedTest) =>
        `${from(file)}::${selector.includes(ANY_TEXT) ? (selector.split('[')[0] ?? '') : selector}`;
      const ids = tests.filter(({ selector }) => selector).map(idOf);
      const unloaded = tests.filter(({ selector }) => !selector).map(({ file }) => from(file));
      // If one of the ids is not found, pytest exits with 4 and runs none of them.
      const oneByOne =
        ids.length > 1
          ? ` || [ $? != 4 ] || for steward_id in ${quoted(ids)}; do ${run} "$steward_id"; done`
          : '';
      return [
        ...(ids.length > 0 ? [`${run} ${quoted(ids)}${oneByOne}`] : []),
        ...(unloaded.length > 0 ? [`${run} --collect-only -q ${quoted(unloaded)}`] : []),
      ];
    },
  },
  go: {
    files: /\.go$/,
    takesPath: /^--?(tags|coverpkg|\w+profile|modfile|overlay|exec|run|skip|outputdir)$/,
    bare: /^--?(v|race|short|json|cover|failfast|trimpath|a|x)$/,
    dropped: /^--?(run|bench|fuzz)$/,
    commands: ({ head, flags, rest, tests, from }) =>
      unique(tests.map(({ file }) => folderOf(file))).map((folder) => {
        const exactly = (part: string) => `^${part.split(ANY_TEXT).map(escape).join('.*')}$`;
        const own = tests.filter(({ file }) => folderOf(file) === folder);
        const pattern = own.map(({ selector }) => selector.split('/').map(exactly).join('/')).join('|');
        return `${head} ${written(flags)} -run ${shellQuote(pattern)} ${shellQuote(from(folder))} ${written(rest)}`;
      }),
  },
  cargo: {
    files: /\.rs$/,
    takesPath:
      /^(-[pF]|--(package|exclude|features|manifest-path|target(-dir)?|test|bin|example|bench|profile|config))$/,
    bare: /^(-[qvr]|--(workspace|all.*|lib|bins|tests|doc|release|locked|offline|frozen|quiet|verbose))$/,
    dropped: /^--no-fail-fast$/,
    commands({ head, flags, rest, tests }) {
      const run = `${head} ${written(flags)} --no-fail-fast`;
      const own = written(
        rest.filter(
          ({ text }, at) =>
            /^-(?!-$|-exact$)/.test(text) ||
            /^--(test-threads|skip|color|format)$/.test(rest[at - 1]?.text ?? ''),
        ),
      );
      const isDoc = ({ selector }: FailedTest) => /\.rs -( |$)/.test(selector);
      const names = tests.filter((test) => !isDoc(test)).map(({ selector }) => selector);
      // rustdoc splits its filters at spaces, so a documentation test is chosen by its last word.
      const items = tests
        .filter(isDoc)
        .map(({ selector }) => selector.replace(/ -$/, '').split(' ').at(-1) ?? '');
      const doc = flags.some(({ text }) => text === '--doc') ? '' : '--doc';
      const safe = (words: string[]) => quoted(words.map((word) => word.replace(/^-+/, '')));
      return [
        ...(names.length > 0 ? [`${run} -- ${own} --exact ${safe(names)}`] : []),
        ...(items.length > 0 ? [`${run} ${doc} -- ${own} ${safe(items)}`] : []),
      ];
    },
  },
  maven: {
    files: /\.(java|kt|groovy|scala)$/,
    takesPath: /^(-(f|s|gs|t|pl|rf|P|D)|--(file|settings|projects|activate-profiles|define))$/,
    bare: /^(-(B|q|o|e|U|V|X|am|amd|ntp|fae|ff)|--(batch-mode|quiet|offline|errors|also-make|fail-\w+.*)|-[DPT].+)$/,
    dropped: /^-D(test|it\.test)$/,
    commands({ head, flags, tests }) {
      const methods = new Map<string, string[]>();
      for (const [className = '', method = '*'] of tests.map(({ selector }) => selector.split('#')))
        methods.set(className, [...(methods.get(className) ?? []), method]);
      const list = [...methods].map(([name, own]) =>
        own.includes('*') ? name : `${name}#${unique(own).join('+')}`,
      );
      // The phases after `test` would run the integration tests.
      return [
        `${head} ${written(flags)} test -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Dmaven.test.failure.ignore=true ${shellQuote(`-Dtest=${list.join(',')}`)}`,
      ];
    },
  },
};

/** Tells the project's own flags from the files and filters that it gives its runner. */
export function splitArguments({ runner, args, cwd }: Invocation, files: Files) {
  const { takesPath, bare, dropped } = recipes[runner];
  const end = args.findIndex(({ text }) =>
    runner === 'go' ? text === '-args' : runner === 'cargo' && text === '--',
  );
  const own = (end === -1 ? args : args.slice(0, end)).filter(({ text }) => text !== '--');
  const isPath = ({ text }: Word) =>
    /[*$]|::|\.\.\.$/.test(text) || files.kind(joinPath(cwd, text)) !== undefined;
  const [flags, operands] = [[] as Word[], [] as string[]];
  let flag: { name: string; isOpen: boolean } | undefined;
  for (const word of own) {
    const isFlag = word.text.startsWith('-');
    if (isFlag) {
      const [name = '', value] = word.text.split('=');
      flag = { name, isOpen: value === undefined && !bare.test(name) && !name.startsWith('--no-') };
    } else if (!flag?.isOpen || (isPath(word) && !takesPath.test(flag.name) && !dropped.test(flag.name))) {
      operands.push(word.text);
      flag = undefined;
      continue;
    } else flag.isOpen = runner === 'jest' && /^--(projects|selectProjects|roots|reporters)$/.test(flag.name);
    if (!dropped.test(flag.name)) flags.push(word);
  }
  const from = (path: string) => `./${posix.relative(`/${cwd}`, `/${path}`)}`;
  return { flags, operands, from, rest: end === -1 ? [] : args.slice(end) };
}
