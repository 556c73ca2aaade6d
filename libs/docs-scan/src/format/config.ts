import { join } from 'node:path';
import { ancestorsOf, pathOf } from '@steward/folder';
import { parse as parseJsonc, type ParseError } from 'jsonc-parser';
import type { Configuration } from 'markdownlint';
import { readConfig } from 'markdownlint/sync';
import { parse as parseYaml } from 'yaml';
import type { Context } from '../context';

const NAMES = /^\.markdownlint(rc|(-cli2)?\.(jsonc?|ya?ml|[cm]?js))$/;

function parseStrictly(text: string): Configuration {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text.replace(/^\uFEFF/, ''), errors, { allowTrailingComma: true });
  if (errors.length > 0) throw new Error('it is not JSON');
  return value as Configuration;
}

export const configParsers = [parseStrictly, (text: string) => (parseYaml(text) ?? {}) as Configuration];

export interface LintConfig {
  rules: Configuration | undefined;
  /** Globs, from `folder`. */
  ignores: string[];
  folder: string;
}

/** Returns what finds the markdownlint configuration that is nearest to a page. */
export function configFinder({
  folder: { root },
  tree,
  unchecked,
}: Context): (page: string) => LintConfig | undefined {
  const known = new Map<string, LintConfig | undefined>();

  function read(folder: string): LintConfig | undefined {
    let found: LintConfig | undefined;
    for (const name of tree
      .names(folder)
      .filter((it) => NAMES.test(it))
      .sort()) {
      const file = pathOf(folder, name);
      if (name.endsWith('js'))
        unchecked.push({ code: 'format', file, reason: 'a configuration that is a program is not run' });
      if (name.endsWith('js') || tree.at(file) !== 'file') continue;
      try {
        const read: unknown = readConfig(join(root, file), configParsers);
        const { config, ignores = [] } = read as { config?: Configuration; ignores?: string[] };
        found = name.includes('cli2')
          ? { folder, rules: config, ignores: [...ignores] }
          : { folder, rules: read as Configuration, ignores: found?.ignores ?? [] };
      } catch (cause) {
        const why = (cause as Error).message.replaceAll(`${root}/`, '');
        unchecked.push({
          code: 'format',
          file,
          reason: `it cannot be read, so its rules were not checked: ${why}`,
        });
        return { folder, rules: { default: false }, ignores: [] };
      }
    }
    return found;
  }

  return (page) =>
    ancestorsOf(page)
      .map((folder) => (known.has(folder) ? known : known.set(folder, read(folder))).get(folder))
      .find(Boolean);
}
