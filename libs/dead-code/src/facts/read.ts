import { nameOf } from '@steward/folder';
import { extensionOf, isAsset, isScript, isStyle } from '../project/kinds';
import { componentFacts } from './component';
import type { Facts } from './facts';
import { jsonFacts } from './json';
import { scriptFacts } from './script';
import { markdownFacts, markupFacts, styleFacts, textFacts } from './text';

/** These name files without using them, or are no text. */
const SILENT =
  /^(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|.*\.lockb?|go\.sum|\.\w*ignore|\.gitattributes|codeowners|(changelog|changes|history|license|notice)(\.(md|txt|rst))?|.*\.(min\.js|map|tsbuildinfo|log|patch|diff|bak|orig|pdf|zip|t?gz|jar|wasm|node|so|dll|exe|bin|pyc|sqlite|db))$/i;

export function factsOf(path: string, read: () => string | undefined): Facts {
  const extension = extensionOf(path);
  if (SILENT.test(nameOf(path)) && !/^\.?\w+\.[cm]?[jt]s$/.test(nameOf(path))) return {};
  if (isAsset(path) && !isStyle(path) && extension !== '.svg') return {};
  const text = read();
  if (text === undefined) return { problem: 'unreadable' };
  if (isScript(path)) return scriptFacts(path, text);
  if (isStyle(path)) return styleFacts(text);
  if (text.includes('\0')) return {};
  // Its catalogs give versions to the dependencies that packages declare, and use none.
  if (nameOf(path) === 'pnpm-workspace.yaml')
    return textFacts(path, text.replace(/^(catalogs?|packages):.*\r?\n([\s#-].*\r?\n?)*/gm, ''));
  switch (extension) {
    case '.vue':
    case '.svelte':
    case '.astro':
    case '.html':
    case '.htm':
      return componentFacts(path, text);
    case '.md':
    case '.mdx':
    case '.markdown':
    case '.rst':
      return markdownFacts(text, extension === '.mdx');
    case '.svg':
      return markupFacts(text.replace(/ d="[^"]*"/g, ''));
    case '.json':
    case '.jsonc':
      return jsonFacts(path, text) ?? textFacts(path, text);
    default:
      return /^#!.*\b(node|tsx|bun|deno|zx)\b/.test(text)
        ? scriptFacts(`${path}.ts`, text)
        : textFacts(path, text);
  }
}
