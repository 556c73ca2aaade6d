import type { Node } from 'web-tree-sitter';
import { importedNames, removeItem } from './python-imports';
import { cutLines, linesOf, notOnce, sharesLine, stillUsed, type Removal } from './source';
import { isField, nameOf, partsOf, type Parse } from './syntax';

export function removeFromPython(text: string, symbol: string, parse: Parse): Removal {
  const root = parse(text);
  const whole = (statement: Node): Removal => {
    const lines = linesOf(text, statement);
    return lines ? { text: cutLines(text, lines) } : sharesLine(symbol);
  };
  const removals = [
    ...partsOf(root).flatMap((statement) => {
      const assignment = statement.type === 'expression_statement' ? statement.firstChild : statement;
      if (assignment?.type !== 'assignment') return definedBy(statement) === symbol ? whole(statement) : [];
      if (assignment.childForFieldName('left')?.text !== symbol) return [];
      return assignment.descendantsOfType(['assignment', 'named_expression']).length > 1
        ? { problem: `The statement that sets ${symbol} sets another name too.` }
        : whole(statement);
    }),
    ...importedNames(root)
      .filter(({ names }) => names.includes(symbol))
      .map((it) =>
        it.statement.childrenForFieldName('name').length > 1 ? removeItem(text, it) : whole(it.statement),
      ),
  ];
  const [removal] = removals;
  if (!removal || removals.length > 1) return notOnce(symbol, removals.length, 'at the top level');
  return 'text' in removal && mentions(parse(removal.text), symbol) ? stillUsed(symbol) : removal;
}

function definedBy(statement: Node): string | undefined {
  const definition = statement.childForFieldName('definition') ?? statement;
  return ['function_definition', 'class_definition'].includes(definition.type)
    ? nameOf(definition)
    : undefined;
}

/** In code, in an f-string, or as a whole string, as in `__all__`. */
function mentions(root: Node, symbol: string): boolean {
  return root
    .descendantsOfType(['identifier', 'string_content'])
    .some(
      (it) =>
        it.text === symbol && !isField(it, 'attribute') && !(it.parent && isField(it.parent, 'module_name')),
    );
}
