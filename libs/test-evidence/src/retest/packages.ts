import { shellQuote } from '@steward/process';
import { foldersUp, joinPath, packageOf, readJson, type Files } from '../files';
import { written, type Word } from './shell';

export const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|npm-run-all2?|run-[sp])$/;
const TAKES_VALUE =
  /^(-[CF]|--(workspace|filter|prefix|dir|cwd|scope|loglevel|reporter|(workspace-)?concurrency))$/;
const IN_ANY_PACKAGE = /^(-[rF]|-ws|--(ws|workspaces?|recursive|filter)(=.*)?|workspaces?)$/;
/** With these, only the package manager itself can give a script its environment. */
const SPECIAL_SETTINGS = /^[ \t]*(script-?shell|node-?options|shell-?emulator|use-?node-?version)\b/im;

/** A script that a command starts. */
export interface Started {
  folder: string;
  script: string;
  /** Runs other shell code as that script would be run, from the command's folder. */
  run: (code: string) => string;
}

const textsIn = (value: unknown) =>
  new Map(
    Object.entries(Object(value) as object).filter((it): it is [string, string] => typeof it[1] === 'string'),
  );

/** The scripts that a package manager starts. Of a command for many packages, only those of the failed files. */
export function scriptsStarted(
  files: Files,
  cwd: string,
  tool: string,
  args: Word[],
  failed: string[],
): Started[] {
  const end = args.findIndex(({ text }) => text === '--');
  const own = (end === -1 ? args : args.slice(0, end)).map(({ text }) => text);
  const takesValue = (word = '') => TAKES_VALUE.test(word) || (tool === 'npm' && word === '-w');
  const plain = own.filter((word, index) => !word.startsWith('-') && !takesValue(own[index - 1]));
  const folder = /(?:^| )(?:-C|--prefix|--dir|--cwd)[ =](\S+)/.exec(own.join(' '))?.[1] ?? '';
  const here = packageOf(files, joinPath(cwd, folder, 'package.json'), 'package.json');
  const isTaskRunner = /^(turbo|lerna|nx)$/.test(tool) || plain[0]?.startsWith('workspace') === true;
  const isEverywhere =
    isTaskRunner || own.some((word) => IN_ANY_PACKAGE.test(word) || (tool === 'npm' && word === '-w'));
  const packages = new Set(
    isEverywhere ? failed.map((file) => packageOf(files, file, 'package.json')) : [here],
  );
  if (isEverywhere && packages.size > 1) packages.delete(here);

  const isList = isTaskRunner || tool.includes('run-');
  const [verb = '', second = ''] = plain;
  const name = /^run(-script)?$/.test(verb) ? second : /^(t|tst)$/.test(verb) ? 'test' : verb;
  // Only npm keeps the flags that follow a script's name for itself.
  const after = tool === 'npm' || isList ? [] : args.slice(own.lastIndexOf(name) + 1, own.length);
  const passedOn = [...(isEverywhere ? [] : after), ...(end === -1 ? [] : args.slice(end + 1))];
  if (tool === 'bun' && verb === 'test') return [];

  return [...packages].flatMap((home) => {
    if (home === undefined) return [];
    const scripts = textsIn(readJson(files, joinPath(home, 'package.json')).scripts);
    const matching = (word: string) =>
      [...scripts.keys()].filter((it) =>
        word.endsWith('*') ? it.startsWith(word.split('*')[0] ?? '') : it === word,
      );
    return (isList ? plain.flatMap(matching) : matching(name)).map((event) => {
      const before = scripts.get(`pre${event}`);
      const main = `${scripts.get(event) ?? ''} ${written(passedOn)}`;
      const script = before ? `(${before}\n) && ${main}` : main;
      return { folder: home, script, run: (code) => runIn(files, home, tool, event, code) };
    });
  });
}

/** A package manager takes longer to start than a quick test takes to run, so it is left out where that is safe. */
function runIn(files: Files, home: string, tool: string, event: string, code: string): string {
  const absolute = (...parts: string[]) => joinPath(files.roots.at(-1) ?? '', ...parts);
  const folders = foldersUp(home);
  const { name, version, config } = readJson(files, joinPath(home, 'package.json'));
  const variables = new Map([
    ['npm_lifecycle_event', event],
    ['npm_package_json', absolute(home, 'package.json')],
    ...textsIn({ npm_package_name: name, npm_package_version: version }),
    ...[...textsIn(config)].map(([key, value]): [string, string] => [`npm_package_config_${key}`, value]),
  ]);
  const assignments = [...variables]
    .filter(([key, value]) => /^\w+$/.test(key) && !value.includes('\0'))
    .map(([key, value]) => `${key}=${shellQuote(value)}`);
  const inAny = (file: string) => folders.map((folder) => files.read(joinPath(folder, file)));
  const isPlugAndPlay = folders.some((folder) => files.kind(joinPath(folder, '.pnp.cjs')));
  const needsManager =
    [...inAny('.npmrc'), ...inAny('pnpm-workspace.yaml')].some((text) => SPECIAL_SETTINGS.test(text ?? '')) ||
    (code.match(/(?<=\$\{?)npm_\w+/g) ?? []).some((it) => !variables.has(it));

  const enter = `export INIT_CWD="$PWD" ${assignments.join(' ')} && cd ${shellQuote(absolute(home))}`;
  if (isPlugAndPlay) return `${enter} && yarn exec sh -c ${shellQuote(code)}`;
  if (needsManager)
    return `${enter} && ${tool === 'pnpm' ? 'pnpm -c exec' : 'npm exec -c'} ${shellQuote(code)}`;
  const bins = folders.map((folder) => absolute(folder, 'node_modules/.bin')).join(':');
  return `${enter} && export PATH=${shellQuote(bins)}:"$PATH" && {\n${code}\n}`;
}
