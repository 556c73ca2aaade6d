import { devNull } from 'node:os';
import { hasGitLfs, type TreeFile } from '@steward/lfs';
import { ifMissing, readPlainFile } from '../../host';
import { fileOf } from './index-file';
import type { Checkout } from './repository';

export const ATTRIBUTES = '.gitattributes';

/** As `git lfs install` writes it. */
export const LFS_FILTER = {
  clean: 'git-lfs clean -- %f',
  smudge: 'git-lfs smudge -- %f',
  process: 'git-lfs filter-process',
  required: 'true',
};

const BUILT_IN_DRIVERS = ['text', 'binary', 'union'];

// It passes a file that is as it was checked out, so that `git status` and `git add` of other files work.
const REFUSING_CLEAN = `f() { id=$(git hash-object --stdin --no-filters)
case $(git --literal-pathspecs ls-files --stage -- "$2") in *" $id "*) exec git cat-file blob $id;; esac
printf 'Steward cannot run the filter %s, so %s cannot be committed.\\n' "$1" "$2" >&2; exit 1; }; f`;

export function isAttributesFile(path: string): boolean {
  return path === ATTRIBUTES || path.endsWith(`/${ATTRIBUTES}`);
}

/**
 * The text of those of these files that are `.gitattributes`. It tells only what kinds of rule there
 * may be, which spares asking git about each path where there are none.
 */
export async function readRules(checkout: Checkout, paths: string[]): Promise<string> {
  let rules = '';
  for (const path of paths.filter(isAttributesFile)) {
    const file = await readPlainFile(fileOf(checkout, path)).catch(ifMissing(undefined));
    rules += `# ${JSON.stringify(path)}\n${file?.content.toString() ?? ''}\n`;
  }
  return rules;
}

/** Whether a file's content may differ from its blob's. */
export function converts(rules = ''): boolean {
  return /[\s"](text|eol|crlf|ident|filter|working-tree-encoding)(=|\s)/.test(rules);
}

/** The values that the rules give an attribute. */
export function valuesOf(attribute: 'filter' | 'merge', rules = ''): string[] {
  const words = rules.replace(/^\s*#.*/gm, '').split(/\s+/);
  return [
    ...new Set(
      words.flatMap((word) => (word.startsWith(`${attribute}=`) ? word.slice(attribute.length + 1) : [])),
    ),
  ];
}

export function canRunFilter(name: string): boolean {
  return name === 'lfs' && hasGitLfs();
}

export function canRunDriver(name: string): boolean {
  return BUILT_IN_DRIVERS.includes(name);
}

/** The files for which an attribute names something, by the checkout's files or else by those in `index`. */
export async function withAttribute<File extends Pick<TreeFile, 'path'>>(
  checkout: Checkout,
  attribute: 'filter' | 'merge',
  files: File[],
  index?: string,
): Promise<(File & { value: string })[]> {
  if (files.length === 0) return [];
  const { stdout } = await checkout.git(
    ['check-attr', ...(index ? ['--cached'] : []), '--stdin', '-z', attribute],
    {
      input: nulSeparated(files.map(({ path }) => path)),
      env: index ? { GIT_INDEX_FILE: index } : {},
    },
  );
  const fields = stdout.split('\0');
  return files.flatMap((file, nth) => {
    const value = fields[3 * nth + 2] ?? '';
    return ['unspecified', 'unset', 'set'].includes(value) ? [] : { ...file, value };
  });
}

/** Input for git's `-z`, from text that has one character for each byte. */
export function nulSeparated(records: string[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(''), 'latin1');
}

/**
 * The configuration of the git folder that commands see. Left to itself, git would pass over a filter
 * that it does not know, and merge as text in place of such a driver.
 */
export function filterConfig(rules = ''): string {
  const quoted = (text: string) => `'${text.replaceAll("'", "'\\''").replaceAll('%', '%%')}'`;
  const refusing = (name: string) => ({
    clean: `${REFUSING_CLEAN} ${quoted(name)} %f`,
    smudge: 'cat',
    required: 'true',
  });
  const filters = [...new Set(['lfs', ...valuesOf('filter', rules)])];
  const drivers = valuesOf('merge', rules).filter((name) => !canRunDriver(name));
  return [
    // The runner touches files to see which of them a setup reads.
    converts(rules) ? configSection('core', { trustCtime: 'false' }) : '',
    ...filters.map((name) =>
      configSection(`filter.${name}`, canRunFilter(name) ? LFS_FILTER : refusing(name)),
    ),
    ...drivers.map((name) => configSection(`merge.${name}`, { driver: 'false' })),
  ].join('');
}

/** Runs git-lfs without the hooks that it would write into whichever folder `core.hooksPath` names. */
export const LFS_WITHOUT_HOOKS = `git -c core.hooksPath=${devNull} lfs filter-process`;

/** A section of a configuration file. Its name is as in a key: `core`, or `filter.lfs`. */
export function configSection(name: string, values: Record<string, string | string[]>): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = Object.entries(values).flatMap(([key, all]) =>
    [all].flat().map((it) => `\t${key} = ${quoted(it)}\n`),
  );
  return `[${name.replace(/\.(.*)/s, (_, subsection: string) => ` ${quoted(subsection)}`)}]\n${lines.join('')}`;
}
