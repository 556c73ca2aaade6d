import { attempt } from '@steward/folder';
import type * as Yaml from 'yaml';
import { Computed, UNKNOWN } from './value';

function parseYaml(yaml: typeof Yaml, text: string): unknown {
  const { parseDocument, visit, isCollection, isScalar, Scalar } = yaml;
  const document = parseDocument(text, { merge: true, uniqueKeys: false, logLevel: 'silent' });
  if (document.errors.length > 0) return UNKNOWN;
  const computed: Computed[] = [];
  visit(document, (_, node) => {
    if (!(isCollection(node) || isScalar(node)) || !/^!|python/.test(node.tag ?? '')) return undefined;
    computed.push(new Computed('call', [node.toJSON()], node.tag));
    return Object.assign(new Scalar(`\0${computed.length - 1}`), { anchor: node.anchor });
  });
  return document.toJS({
    reviver: (_, value) =>
      typeof value === 'string' && value[0] === '\0' ? computed[Number(value.slice(1))] : value,
  });
}

/** YAML, TOML or JSON, by its name. What is missing or malformed is unknown. */
export async function parseData(path: string, written: string | undefined): Promise<unknown> {
  if (written === undefined) return UNKNOWN;
  const text = written.replace(/\r\n?/g, '\n');
  const parse = path.endsWith('.toml')
    ? (await import('smol-toml')).parse
    : parseYaml.bind(undefined, await import('yaml'));
  return attempt(() => parse(text) ?? {}) ?? UNKNOWN;
}

/** A Python file's variable, if it is set once, to a string, a number or a list of strings. */
export function pythonValue(source: string, name: string): unknown {
  const code = source.replace(/\r\n?/g, '\n').replace(/("[^"\n]*"|'[^'\n]*')|#.*/g, '$1');
  const uses = code.match(new RegExp(String.raw`^[ \t]*${name}\b\s*[:+.=[]`, 'gm')) ?? [];
  if (uses.length === 0) return /^from \S+ import \*|^exec\(/m.test(code) ? UNKNOWN : undefined;
  const [, written = ''] =
    new RegExp(String.raw`^${name}\s*(?::[^=\n]+)?=\s*([[(][^\])]*[\])]|.*)`, 'm').exec(code) ?? [];
  const texts = [...written.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map(
    ([, double, single]) => double ?? single,
  );
  const rest = written.replace(/"[^"\n]*"|'[^'\n]*'|[\s,]/g, '');
  if (uses.length === 1 && /^\d+$/.test(rest)) return Number(rest);
  if (uses.length === 1 && rest === '') return texts[0];
  return uses.length === 1 && /^(\[\]|\(\))$/.test(rest) ? texts : [...texts, UNKNOWN];
}
