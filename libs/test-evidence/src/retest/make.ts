import { shellQuote } from '@steward/process';

const ASSIGNMENT = /^(?:override +)?(export +)?([\w.-]+) *([:+?!]|::)?= *(.*)/;
const LONGEST_MAKEFILE = 100_000;

/**
 * What `make` would do for these goals, as a shell script. Undefined if that takes more than plain rules and
 * variables to tell.
 */
export function makeScript(makefile: string, given: string[]): string | undefined {
  /** Undefined for a value that cannot be told. */
  const values = new Map<string, string | undefined>([
    ['MAKE', 'make'],
    ['CURDIR', '$$PWD'],
    ['PWD', '$$PWD'],
  ]);
  const rules = new Map<string, { needs: string[]; recipe: string[]; isSure: boolean }>();
  const exported = new Set<string>();
  let current: string[] = [];
  let [conditions, hasIncludes] = [0, false];

  if (makefile.length > LONGEST_MAKEFILE) return undefined;
  for (const raw of makefile.replace(/\\\r?\n[ \t]*/g, ' ').split(/\r?\n/)) {
    const line = raw.split('#')[0]?.trim() ?? '';
    const [, isExported, name, kind, value = ''] = ASSIGNMENT.exec(line) ?? [];
    if (raw.startsWith('\t')) {
      for (const rule of current.flatMap((target) => rules.get(target) ?? [])) {
        rule.recipe.push(raw.replace(/^[\s@+-]+/, ''));
        rule.isSure &&= conditions === 0;
      }
    } else if (/^(ifn?(eq|def)|define)\b/.test(line)) conditions++;
    else if (/^end(if|ef)\b/.test(line)) conditions--;
    else if (/^[-s]?include /.test(line)) hasIncludes = true;
    else if (/^(\.ONESHELL|\.EXPORT_ALL_VARIABLES|export$)/.test(line)) return undefined;
    else if (name) {
      const before = kind === '+' ? (values.has(name) ? values.get(name) : '') : '';
      const isSure = conditions === 0 && kind !== '!' && before !== undefined;
      if (kind !== '?' || !values.has(name))
        values.set(name, isSure ? `${before} ${value}`.trim() : undefined);
      if (isExported) exported.add(name);
      current = [];
    } else if (line.startsWith('export ')) for (const it of line.split(/\s+/).slice(1)) exported.add(it);
    else if (line.includes(':')) {
      const [head = '', needs = ''] = line.split(/::?/);
      current = head.trim().split(/\s+/).slice(0, 50);
      for (const target of current) {
        const rule = rules.get(target) ?? { needs: [], recipe: [], isSure: true };
        rule.needs.push(needs);
        rule.isSure &&= conditions === 0 && !/[=;]/.test(needs);
        rules.set(target, rule);
      }
    }
  }
  const goals = given.filter((word) => !word.includes('='));
  for (const [, name = '', value] of given.map((word) => /^(\w+)=(.*)/s.exec(word) ?? []))
    values.set(name, value);

  // A NUL marks what cannot be told.
  let steps = 0;
  const expand = (text: string): string =>
    text.replace(/\$(?:[({]([\w.-]+)[)}]|.)/g, (reference, name?: string) => {
      if (reference === '$$') return '$';
      if (name === undefined || steps++ > 200) return '\0';
      if (!values.has(name)) return hasIncludes || /\W/.test(name) ? '\0' : `\${${name}}`;
      return expand(values.get(name) ?? '\0');
    });
  const commands = goals.flatMap((goal) => {
    const rule = rules.get(goal);
    if (!rule?.isSure) return '\0';
    const needs = expand(rule.needs.join(' '))
      .split(/[\s|]+/)
      .filter(Boolean);
    const recipe = rule.recipe.filter((line) => !/^(#|$)/.test(line)).map((line) => `(${expand(line)}\n)`);
    return [...needs.map((it) => (it.includes('\0') ? it : `make ${shellQuote(it)}`)), ...recipe];
  });
  const exports = [...exported].map((name) => {
    const value = expand((values.get(name) ?? '\0').replaceAll(`$(${name})`, `$$$$${name}`));
    return `export ${name}="${value.replace(/["`\\]/g, '\\$&')}"`;
  });
  const script = [...exports, ...commands].join(' && ');
  return script.includes('\0') || commands.length === 0 ? undefined : script;
}
