import type { Node } from 'web-tree-sitter';
import { above, cutLines, linesOf, notOnce, sharesLine, stillUsed, type Removal } from './source';
import { nameOf, partsOf, type Parse } from './syntax';

const ITEMS = ['function', 'struct', 'enum', 'union', 'trait', 'type', 'const', 'static'].map(
  (kind) => `${kind}_item`,
);

/** Any other attribute may be a macro that registers the item, or may hand it to the linker. */
const INERT = 'allow cfg cold deprecated derive doc inline must_use non_exhaustive repr track_caller'.split(
  ' ',
);
const STANDARD_DERIVES = 'Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd'.split(' ');

export function removeFromRust(text: string, symbol: string, parse: Parse): Removal {
  const found = itemsOf(parse(text)).filter((it) => nameOf(it) === symbol);
  const [item] = found;
  if (!item || found.length > 1) return notOnce(symbol, found.length, 'in a module or an inherent impl');

  const leading = above(text, item, (it) => it.type === 'attribute_item' || hasMarker(it, 'outer'));
  const own = leading.slice(leading.findLastIndex((it) => hasMarker(it, 'inner')) + 1);
  const active = own.flatMap((it) => it.descendantsOfType('attribute')).find((it) => !isInert(it));
  if (active) return { problem: `#[${active.text}] may put ${symbol} to use.` };

  const lines = linesOf(text, own[0] ?? item, item);
  if (!lines) return sharesLine(symbol);
  const rest = cutLines(text, lines);
  const names = parse(rest).descendantsOfType(['identifier', 'type_identifier', 'field_identifier']);
  return names.some((it) => it.text === symbol) ? stillUsed(symbol) : { text: rest };
}

function itemsOf(parent: Node): Node[] {
  return partsOf(parent).flatMap((it) => {
    const holdsItems = it.type === 'mod_item' || (it.type === 'impl_item' && !it.childForFieldName('trait'));
    const body = holdsItems && it.childForFieldName('body');
    return body ? itemsOf(body) : ITEMS.includes(it.type) ? it : [];
  });
}

/** `///` is an outer doc comment, of the next item. `//!` is an inner one, of the module. */
const hasMarker = (comment: Node, side: 'outer' | 'inner') => comment.childForFieldName(side) !== null;

function isInert(attribute: Node): boolean {
  const name = attribute.firstChild?.text ?? '';
  const derived = name === 'derive' ? attribute.descendantsOfType('identifier').slice(1) : [];
  return INERT.includes(name) && derived.every(({ text }) => STANDARD_DERIVES.includes(text));
}
