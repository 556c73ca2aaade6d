import type { Node } from 'web-tree-sitter';
import { cutLines, linesOf, type Removal } from './source';
import { partsOf } from './syntax';

export interface ImportedName {
  /** `import os.path` goes by both `os.path` and `os`. */
  names: string[];
  /** What it is called where it comes from, if it has an alias. */
  original?: string;
  module: string;
  isFrom: boolean;
  item: Node;
  statement: Node;
}

/** What the top-level import statements bind. */
export function importedNames(root: Node): ImportedName[] {
  const statements = partsOf(root).filter(({ type }) =>
    ['import_statement', 'import_from_statement'].includes(type),
  );
  return statements.flatMap((statement) => {
    const from = statement.childForFieldName('module_name')?.text;
    return statement.childrenForFieldName('name').map((item) => {
      const [original, alias] = ['name', 'alias'].map((field) => item.childForFieldName(field)?.text);
      const names = alias ? [alias] : [item.text, item.firstChild?.text ?? ''];
      const module = from ?? original ?? item.text;
      return { names, original, module, isFrom: from !== undefined, item, statement };
    });
  });
}

/** Takes one name out of a statement that has several. */
export function removeItem(text: string, { item, statement }: ImportedName): Removal {
  const items = statement.childrenForFieldName('name');
  const index = items.findIndex(({ id }) => id === item.id);
  const [previous, next] = [items[index - 1], items[index + 1]];
  const cut = (start: number, end: number) => ({ text: text.slice(0, start) + text.slice(end) });
  const { row } = item.startPosition;
  if (next?.startPosition.row === row) return cut(item.startIndex, next.startIndex);
  if (previous?.endPosition.row === row) return cut(previous.endIndex, item.endIndex);

  const isBracketed = statement.children.some(({ type }) => type === '(');
  const hasItsComma = !next || item.nextSibling?.startPosition.row === row;
  const lines = isBracketed && hasItsComma ? linesOf(text, item) : undefined;
  return lines
    ? { text: cutLines(text, lines) }
    : { problem: 'The import is laid out in a way that Steward does not edit.' };
}
