import { DomUtils, parseDocument } from 'htmlparser2';
import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { parse as parseYaml, stringify as toYaml } from 'yaml';

/** Is given each setting, with the path to it joined by dots, and returns the value to keep, if any. */
type Edit = (key: string, value: string) => string | undefined;

/** Writes a file again with only what `edit` keeps, and so with no comments. Throws if it cannot be parsed. */
export type Format = (text: string, edit: Edit) => string;

function editTree(node: unknown, path: string[], edit: Edit): unknown {
  if (typeof node === 'string') return edit(path.join('.'), node);
  if (typeof node !== 'object' || node === null || node instanceof Date)
    return edit(path.join('.'), String(node)) === undefined ? undefined : node;
  const isList = Array.isArray(node);
  const kept = Object.entries(node)
    .map(([name, child]) => [name, editTree(child, isList ? path : [...path, name], edit)] as const)
    .filter(([, child]) => child !== undefined);
  if (kept.length === 0) return undefined;
  return isList ? kept.map(([, child]) => child) : Object.fromEntries(kept);
}

function tree(parse: (text: string) => unknown, write: (value: unknown) => string): Format {
  return (text, edit) => {
    const kept = editTree(parse(text), [], edit);
    return kept === undefined ? '' : write(kept);
  };
}

export const toml = tree(parseToml, toToml);
export const yaml = tree((text) => parseYaml(text, { logLevel: 'error' }), toYaml);
export const json = tree(JSON.parse, JSON.stringify);

/** A setting a line. The pattern's groups are its name, what parts that from its value, and the value. */
function lines(pattern: RegExp): Format {
  return (text, edit) =>
    text
      .split(/\r?\n/)
      .flatMap((line) => {
        const [, key, separator = '', value = ''] = pattern.exec(line.trim()) ?? [];
        const kept = key === undefined ? undefined : edit(key.replaceAll('"', ''), value);
        return kept === undefined ? [] : `${key ?? ''}${separator}${kept}\n`;
      })
      .join('');
}

export const assignments = lines(/^(?:export\s+)?([^\s#;=]+)(\s*=\s*)(.*?)(?:\s+[#;].*)?$/);
export const options = lines(/^(-[a-z]|[^\s#=]+)([\s=]*)(.*?)(?:\s+#.*)?$/);

/** pip's, in which a value goes on over indented lines. Keys leave their section out. */
export const ini: Format = (text, edit) => {
  const settings = lines(/^([\w-]+)(\s*[=:]\s*)(.*)$/);
  const joined = text.replace(/^[ \t]*[#;].*\r?\n?/gm, '').replace(/\r?\n[ \t]+(?![\w-]+\s*=)(?=\S)/g, ' ');
  const sections = joined.split(/^(?=\[)/m).map((section) => {
    const kept = settings(section, (key, value) => edit(key.replaceAll('_', '-'), value));
    return kept && `${/^\[.*?\]/.exec(section)?.[0] ?? '[global]'}\n${kept}`;
  });
  return sections.join('');
};

type XmlNode = ReturnType<typeof parseDocument>['children'][number];

export const xml: Format = (text, edit) => {
  function write(node: XmlNode, path: string[]): string {
    if (!DomUtils.isTag(node)) return '';
    const here = [...path, node.name];
    const inner = node.children.some(DomUtils.isTag)
      ? node.children.map((child) => write(child, here)).join('')
      : edit(here.join('.'), DomUtils.textContent(node).trim())?.replace(
          /[&<>]/g,
          (it) => `&#${it.charCodeAt(0)};`,
        );
    return inner ? `<${node.name}>${inner}</${node.name}>` : '';
  }
  return parseDocument(text, { xmlMode: true })
    .children.map((node) => write(node, []))
    .join('');
};

/** For lockfiles, which are large, and for programs. The value is the pattern's first group. Nothing is kept. */
export function matches(pattern: RegExp): Format {
  return (text, edit) => {
    for (const [, value = ''] of text.matchAll(pattern)) edit('', value.replaceAll('\\:', ':'));
    return '';
  };
}
