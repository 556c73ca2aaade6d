import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Node, Parser } from 'web-tree-sitter';

const GRAMMARS = {
  python: 'tree-sitter-python/tree-sitter-python.wasm',
  go: 'tree-sitter-go/tree-sitter-go.wasm',
  rust: 'tree-sitter-rust/tree-sitter-rust.wasm',
  toml: '@tree-sitter-grammars/tree-sitter-toml/tree-sitter-toml.wasm',
};

export type Grammar = keyof typeof GRAMMARS;

/** Its trees last until `withParser` returns. */
export type Parse = (text: string) => Node;

let started: Promise<void> | undefined;
const parsers = new Map<Grammar, Promise<Parser>>();

async function load(grammar: Grammar): Promise<Parser> {
  const { Language, Parser } = await import('web-tree-sitter');
  await (started ??= Parser.init());
  // The grammars' packages are fifteen times as large as these files, so the build copies only the files.
  const built = fileURLToPath(new URL(`./grammars/${basename(GRAMMARS[grammar])}`, import.meta.url));
  const file = existsSync(built) ? built : createRequire(import.meta.url).resolve(GRAMMARS[grammar]);
  return new Parser().setLanguage(await Language.load(file));
}

export async function withParser<Result>(grammar: Grammar, work: (parse: Parse) => Result): Promise<Result> {
  const loading = parsers.get(grammar) ?? load(grammar);
  parsers.set(grammar, loading);
  const parser = await loading;
  const roots: Node[] = [];
  try {
    return work((text) => {
      const root = parser.parse(text)?.rootNode;
      if (!root) throw new Error(`The parser for ${grammar} gave no tree.`);
      roots.push(root);
      return root;
    });
  } finally {
    for (const { tree } of roots) tree.delete();
  }
}

export const isComment = ({ type }: Node): boolean => type.endsWith('comment');

/** Its named children, without comments. */
export const partsOf = (node: Node): Node[] => node.namedChildren.filter((it) => !isComment(it));

export const nameOf = (node: Node): string | undefined => node.childForFieldName('name')?.text;

/** Whether it is its parent's child of that name. */
export const isField = (node: Node, field: string): boolean =>
  node.parent?.childForFieldName(field)?.id === node.id;
