import type { Node } from 'web-tree-sitter';
import { above, linesOf, type Span } from './source';
import { partsOf } from './syntax';

export interface Declaration {
  /** A function, or one specification of an `import`, `type`, `var` or `const`. */
  node: Node;
  statement: Node;
  /** All the specifications of its statement. */
  members: Node[];
}

/** The top-level declarations, with each member of a group as one. Methods are left out. */
export function declarationsOf(root: Node): Declaration[] {
  return partsOf(root).flatMap((statement) => {
    if (statement.type === 'method_declaration' || !statement.type.endsWith('_declaration')) return [];
    const members =
      statement.type === 'function_declaration'
        ? [statement]
        : partsOf(statement).flatMap((it) => (it.type.endsWith('_spec_list') ? partsOf(it) : it));
    return members.map((node) => ({ node, statement, members }));
  });
}

export const namesOf = (node: Node): string[] =>
  node.childrenForFieldName('name').flatMap(({ isNamed, text }) => (isNamed ? text : []));

/** Its lines with its doc comment, or those of its whole group if it is the only member. */
export function extentOf(text: string, { node, statement, members }: Declaration): Span | undefined {
  const whole = members.length === 1 ? statement : node;
  return linesOf(text, above(text, whole)[0] ?? whole, whole);
}

/** The uses of a name by itself, as against a field or a method of that name. */
export function usesOf(node: Node, name: string): Node[] {
  return node
    .descendantsOfType(['identifier', 'type_identifier', 'package_identifier'])
    .filter(({ text, parent }) => text === name && parent?.type !== 'package_clause');
}
