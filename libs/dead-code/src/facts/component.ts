import { extensionOf, stemOf } from '../project/kinds';
import { digestOf, scriptFacts } from './script';
import type { Facts } from './facts';
import { markupFacts, styleFacts } from './text';
import { unique } from './words';

const BLOCK = /<!--[^]*?-->|<(script|style)\b((?:"[^"]*"|'[^']*'|[^"'>])*)(?<!\/)>([^]*?)<\/\1\s*>/gi;

/** Vue, Svelte, Astro and HTML: scripts and styles in markup, which may use all that the scripts import. */
export function componentFacts(path: string, text: string): Facts {
  const parts: Facts[] = [];
  const addScript = (code: string, language: string) =>
    parts.push(scriptFacts(`${path}.${language}`, code, true));
  const front = extensionOf(path) === '.astro' ? /^\s*---\r?\n([^]*?)\n---/.exec(text) : null;
  if (front) addScript(front[1] ?? '', 'ts');
  const markup = text
    .slice(front?.[0].length)
    .replace(BLOCK, (_, tag?: string, attributes = '', body = '') => {
      if (tag?.toLowerCase() === 'style') parts.push(styleFacts(String(body)));
      else if (tag) addScript(String(body), /lang=["']?[jt]sx/.test(String(attributes)) ? 'tsx' : 'ts');
      return ` ${String(attributes)} `;
    });
  parts.push(markupFacts(markup));

  const all = <Item>(pick: (part: Facts) => Item[] | undefined) => parts.flatMap((part) => pick(part) ?? []);
  const squeeze = (name: string) => name.replace(/[-_]/g, '').toLowerCase();
  const tags = (markup.match(/(?<=<)([A-Z]\w*|[a-z]\w*-[\w-]+)/g) ?? []).map(squeeze);
  const imported = all((it) => it.imports).map(({ specifier }) => squeeze(stemOf(specifier)));
  return {
    imports: [
      ...all((it) => it.imports),
      ...all((it) => it.reexports).map(({ specifier }) => ({ specifier })),
    ],
    strings: all((it) => it.strings),
    settings: all((it) => it.settings),
    anchored: all((it) => it.anchored),
    loads: all((it) => it.loads),
    loadsUnknown: parts.some((part) => part.loadsUnknown),
    tags: unique(tags.filter((tag) => !imported.includes(tag))),
    digest: digestOf(text),
  };
}
