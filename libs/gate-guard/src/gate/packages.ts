import { isRecord, readJson } from '../readers';

export const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun|turbo|lerna|nx|npm-run-all2?|run-[sp])$/;

const INSTALL = ['install', 'prepare'];
const TAKES_VALUE = /^(-[wCF]|--(workspace|filter|prefix|dir|cwd|scope|projects?))$/;
const IN_ANY_PACKAGE = /^(-[rwF]|-ws|--(workspaces?|recursive|filter)(=.*)?|workspaces?)$/;

interface PackageRun {
  /** Names of scripts, or patterns with `*`. */
  scripts: string[];
  /** They may run in any of the repository's packages. */
  isEverywhere: boolean;
  folder?: string;
}

/** Which scripts a package manager or a monorepo's task runner may start. It errs towards too many. */
export function scriptsStarted(program: string, args: string[]): PackageRun {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const words = own.filter((word, index) => !word.startsWith('-') && !TAKES_VALUE.test(own[index - 1] ?? ''));
  const targets = own
    .flatMap((word) => /^(?:-t|--targets?)=(.*)/.exec(word)?.[1] ?? word)
    .flatMap((word) => word.split(','));
  const isTaskRunner = /^(turbo|lerna|nx)$/.test(program);
  const isEverywhere = isTaskRunner || own.some((word) => IN_ANY_PACKAGE.test(word));
  const folder = /(?:^| )(?:-C|--prefix|--dir|--cwd)[ =](\S+)/.exec(own.join(' '))?.[1];
  const [verb = 'install', ...rest] = words;
  let scripts = [verb];
  if (isTaskRunner || /run-/.test(program) || verb.startsWith('workspace'))
    scripts = targets.map((word) => word.split(' ')[0] ?? '');
  else if (/^(ci|i|install)$/.test(verb)) scripts = INSTALL;
  else if (/^(t|tst)$/.test(verb)) scripts = ['test'];
  else if (/^(c?it|install-(ci-)?test)$/.test(verb)) scripts = [...INSTALL, 'test'];
  else if (/^run(-script)?$/.test(verb)) scripts = rest.slice(0, 1);
  return { scripts, isEverywhere: isEverywhere || scripts === INSTALL, folder };
}

/** The scripts of a package.json that these names start, with those that run before and after them. */
export function scriptsIn(text: string, names: Iterable<string>): Record<string, string> {
  const manifest = readJson(text);
  const scripts = isRecord(manifest) && isRecord(manifest.scripts) ? manifest.scripts : {};
  const patterns = [...names].map((name) =>
    /^\/.*\/$/.test(name)
      ? name.slice(1, -1).replace(/[^\w:.*|-]/g, '')
      : name.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*'),
  );
  const started = new RegExp(`^(pre|post)?(${patterns.join('|')})$`);
  return Object.fromEntries(
    Object.entries(scripts).flatMap(([name, script]) => (started.test(name) ? [[name, String(script)]] : [])),
  );
}
