import { shellQuote } from '@steward/process';
import { joinPath, nameOf, type Files } from '../files';
import type { Runner } from '../model';
import { makeScript } from './make';
import { PACKAGE_MANAGERS, scriptsStarted, type Started } from './packages';
import { parseScript, written, type Statement, type Word } from './shell';

/** A place where the gate starts a test runner. */
export interface Invocation {
  runner: Runner;
  cwd: string;
  /** What starts the runner, such as `CI=1 npx jest` or `go test`. */
  head: string;
  args: Word[];
  /** Puts commands in its place, after all that the gate does to prepare for it, and with nothing that follows it. */
  place: (commands: string[]) => string;
}

interface Followed {
  found: Invocation[];
  /** The list without its checks. */
  kept: string;
  /** Where it ends. Unset after a `cd` that cannot be followed. */
  cwd?: string;
}

/** These start the program that follows their own arguments. */
const WRAPPERS =
  /^(env|cross-env|dotenvx?|exec|command|time|timeout|nice|xvfb-run|c8|nyc|p?npx|bunx|corepack|uvx?|poetry|pipenv|pdm|hatch|coverage|python[\d.]*|node)$/;
const CHECK =
  /(^|[^a-z])(lint|tests?|check|typecheck|types|vet|clippy|fmt|format|audit|e2e|cov(erage)?|noEmit)([^a-z]|$)|lint\b|^(prettier|ruff|flake8|mypy|pyright|black|biome|xo|standard|knip|mocha|ava|playwright|cypress)$/;
const PREPARATION =
  /(^|[^a-z])(build|compile|gen(erate)?|setup|prepare|install|migrate|seed|fixtures?)([^a-z]|$)/;
const SHELLS_OWN =
  /^(cd|export|set|unset|\.|source|echo|printf|mkdir|cp|mv|rm|ln|touch|test|\[|trap|umask|ulimit)$/;
const MOST_SCRIPTS = 50;
const MOST_INVOCATIONS = 20;
/** Linux takes no argument of more than 128 KiB. */
export const LONGEST_COMMAND_BYTES = 100_000;

const programOf = (word?: Word) => nameOf(word?.text ?? '').replace(/(?<=.)@.*|\.[cm]?js$/, '');
const isAssignment = ({ raw }: Word) => /^\w+=/.test(raw);

/** Where the runner's own arguments begin, if `words[at]` starts one. */
function runnerAt(words: Word[], at: number, cwd: string, files: Files): [Runner, number] | undefined {
  const program = programOf(words[at]);
  const rest = words.slice(at + 1).map(({ text }) => text);
  const testAt = rest.findIndex((word) => !word.startsWith('+')) + 1;
  const isTest = rest[testAt - 1] === 'test';
  if (program === 'jest' || program === 'vitest') return [program, at + 1];
  if (/^(react-scripts|craco)$/.test(program) && isTest) return ['jest', at + 2];
  if (/^py\.?test$/.test(program) && words[at - 1]?.text !== '--with') return ['pytest', at + 1];
  if ((program === 'go' || program === 'cargo') && isTest) return [program, at + testAt + 1];
  if (/^mvnw?$/.test(program) && rest.some((word) => /^(test|package|verify|install)$/.test(word)))
    return ['maven', at + 1];
  if (program !== 'node' && program !== 'tsx') return undefined;
  const isTestFile = (word: string) =>
    /\b(from |require\()['"]node:test['"]/.test(files.read(joinPath(cwd, word)) ?? '');
  return rest.includes('--test') || isTestFile(rest.at(-1) ?? '') ? ['node', at + 1] : undefined;
}

/** A linter or another suite does nothing that the failed tests need. */
function isCheck({ words }: Statement): boolean {
  const texts = words.filter((word) => !isAssignment(word)).map(({ text }) => nameOf(text));
  if (SHELLS_OWN.test(texts[0] ?? 'cd')) return false;
  if (texts[0] === 'tsc') return texts.includes('--noEmit');
  const named = texts.slice(0, 4);
  return named.some((it) => CHECK.test(it)) && !named.some((it) => PREPARATION.test(it));
}

/** Follows a gate's command through package scripts and makefiles. `failed` are the files whose tests failed. */
export function findInvocations(command: string, files: Files, failed: string[]): Invocation[] {
  let [scripts, lookups] = [0, 0];

  function inScript(script: string, cwd: string): Invocation[] {
    return scripts++ < MOST_SCRIPTS && !script.includes('\0')
      ? inList(parseScript(script) ?? [], cwd).found.slice(0, MOST_INVOCATIONS)
      : [];
  }

  function inList(statements: Statement[], start: string): Followed {
    const found: Invocation[] = [];
    let cwd: string | undefined = start;
    let kept = '';
    for (const statement of statements) {
      if (cwd === undefined) break;
      const { raw, joint, words, inner } = statement;
      const group: Followed | undefined = inner && inList(inner, cwd);
      const own = group?.found ?? inCommand(statement, cwd);
      const before = kept;
      found.push(...own.map((it) => ({ ...it, place: (commands: string[]) => before + it.place(commands) })));
      if (group) kept += (raw.startsWith('(') ? `(${group.kept}:\n)` : `{ ${group.kept}:\n}`) + joint;
      else if (own.length === 0 && !isCheck(statement)) kept += raw + joint;
      if (group && raw.startsWith('{')) cwd = group.cwd;
      else if (words[0]?.text === 'cd') {
        const folder: string = joinPath(cwd, words.at(-1)?.text ?? '');
        cwd = files.kind(folder) === 'folder' && !words.at(-1)?.text.startsWith('/') ? folder : undefined;
      }
    }
    return { found, kept, cwd };
  }

  function inCommand({ words, tail }: Statement, cwd: string): Invocation[] {
    const first = words.findIndex((word) => !isAssignment(word));
    for (let at = first; at >= 0 && at < Math.min(words.length, first + 20); at++) {
      const [runner, argsAt] = runnerAt(words, at, cwd, files) ?? [];
      if (runner) {
        const head = written(
          words.slice(0, argsAt).filter(({ text }) => text !== 'exec' || programOf(words[first]) !== 'exec'),
        );
        const place = (commands: string[]) => `{\n${commands.join('\n')}\n}${tail}`;
        return [{ runner, cwd, head, args: words.slice(argsAt), place }];
      }
      const wrappers = written(words.slice(0, at));
      const started = startedBy(words.slice(at), cwd);
      if (started.length > 0)
        return started.flatMap(({ folder, script, run }) =>
          inScript(script, folder).map((it) => ({
            ...it,
            place: (commands: string[]) => {
              const inner = it.place(commands);
              // It is too long to be used already, and each level of quotes would multiply it.
              if (inner.length > LONGEST_COMMAND_BYTES) return inner;
              const code = run(inner);
              // In its own shell, the code sees the variables that the wrappers set.
              return (wrappers ? `${wrappers} sh -c ${shellQuote(code)}` : `(${code}\n)`) + tail;
            },
          })),
        );
      const program = programOf(words[at]);
      if (/^(i|install|add)$/.test(program)) break;
      if (at === first && !WRAPPERS.test(program) && !PACKAGE_MANAGERS.test(program)) break;
    }
    return [];
  }

  function startedBy([word, ...args]: Word[], cwd: string): Started[] {
    const program = programOf(word);
    const texts = args.map(({ text }) => text);
    if ((program === 'make' || PACKAGE_MANAGERS.test(program)) && lookups++ > 4 * MOST_SCRIPTS) return [];
    if (PACKAGE_MANAGERS.test(program)) return scriptsStarted(files, cwd, program, args, failed);
    if (/^(ba)?sh$/.test(program) && /^-\w*c$/.test(texts[0] ?? '') && args.length === 2)
      return [{ folder: cwd, script: texts[1] ?? '', run: (code) => `${program} -c ${shellQuote(code)}` }];
    if (program !== 'make' || texts.includes('-f')) return [];
    const to = texts.includes('-C') ? (texts[texts.indexOf('-C') + 1] ?? '') : '';
    const folder = joinPath(cwd, to);
    const makefile = ['GNUmakefile', 'makefile', 'Makefile']
      .map((name) => files.read(joinPath(folder, name)))
      .find(Boolean);
    const given = texts.filter((text, index) => !/^(-|\d+$)/.test(text) && texts[index - 1] !== '-C');
    const script = makeScript(makefile ?? '', given);
    return script ? [{ folder, script, run: (code) => `cd ${shellQuote(`./${to}`)} && {\n${code}\n}` }] : [];
  }

  return inScript(command, '');
}
