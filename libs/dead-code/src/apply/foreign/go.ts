import { declarationsOf, extentOf, namesOf, usesOf, type Declaration } from './go-declarations';
import { removeOrphanedImports } from './go-imports';
import { cutLines, notOnce, sharesLine, stillUsed, type IsLoaded, type Removal } from './source';
import type { Parse } from './syntax';

const DIRECTIVES = ['//export ', '//go:linkname', '//go:embed', '//go:generate', '//go:wasmexport'];

export function removeFromGo(text: string, symbol: string, parse: Parse, isLoaded: IsLoaded): Removal {
  const root = parse(text);
  const found = declarationsOf(root).filter(
    ({ node }) => node.type !== 'import_spec' && namesOf(node).includes(symbol),
  );
  const [declaration] = found;
  if (!declaration || found.length > 1) return notOnce(symbol, found.length, 'at the top level');
  const { node } = declaration;
  if (namesOf(node).length > 1) return { problem: `${symbol} is declared together with another name.` };
  if (isCounted(declaration)) return { problem: `The values of other constants may depend on ${symbol}.` };
  if (node.type === 'var_spec' && node.descendantsOfType('call_expression').length > 0)
    return { problem: `Setting ${symbol} may have side effects.` };

  const lines = extentOf(text, declaration);
  if (!lines) return sharesLine(symbol);
  const hasDirective = root
    .descendantsOfType('comment')
    .filter(({ startIndex }) => startIndex >= lines.start && startIndex < lines.end)
    .some((comment) => DIRECTIVES.some((directive) => comment.text.startsWith(directive)));
  if (hasDirective) return { problem: `${symbol} carries a directive for the Go tools.` };
  const rest = cutLines(text, lines);
  return usesOf(parse(rest), symbol).length > 0
    ? stillUsed(symbol)
    : removeOrphanedImports(rest, node, parse, isLoaded);
}

/** With `iota` or a repeated expression, a constant's value comes from its place in the group. */
function isCounted({ node, members }: Declaration): boolean {
  if (node.type !== 'const_spec' || members.length === 1) return false;
  return members.some((it) => !it.childForFieldName('value') || it.descendantsOfType('iota').length > 0);
}
