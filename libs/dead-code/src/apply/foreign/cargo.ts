import type { Node } from 'web-tree-sitter';
import { cutLines, linesOf, notOnce, sharesLine, type Removal } from './source';
import { partsOf, type Parse } from './syntax';

const SECTIONS = ['', 'dev-', 'dev_', 'build-', 'build_'].map((kind) => `${kind}dependencies`);

/** A table's header or a pair, with the keys that lead to it from the top. */
interface Entry {
  keys: string[];
  node: Node;
}

export function removeFromCargo(text: string, symbol: string, parse: Parse): Removal {
  const entries = entriesOf(parse(text), []);
  const enablesIt = ({ text: quoted }: Node) =>
    [symbol, `dep:${symbol}`, `${symbol}?`].includes(quoted.slice(1, -1).split('/')[0] ?? '');
  if (
    entries.some(
      ({ keys, node }) => keys[0] === 'features' && node.descendantsOfType('string').some(enablesIt),
    )
  )
    return { problem: `A feature refers to ${symbol}.` };

  const own = entries.filter(({ keys }) => withinSection(keys)[0] === symbol);
  // A table's pairs go with the table.
  const found = own.filter(({ node }) => !own.some((other) => other.node.id === node.parent?.id));
  const [entry] = found;
  if (!entry || found.length > 1) return notOnce(symbol, found.length, 'among the dependencies');
  const isOptional = (pair: Node) =>
    keysOf(pair.firstNamedChild).at(-1) === 'optional' && partsOf(pair)[1]?.text === 'true';
  const { node } = entry;
  if (node.descendantsOfType('pair').some(isOptional))
    return { problem: `${symbol} is optional, so it is also a feature that other crates may ask for.` };

  // The comments that follow a table's last pair are about the next table.
  const last = node.type === 'table' ? node.children.findLast(({ type }) => type !== 'comment') : node;
  const lines = linesOf(text, node, last?.type === 'pair' ? partsOf(last).at(-1) : last);
  return lines ? { text: cutLines(text, lines) } : sharesLine(symbol);
}

function entriesOf(parent: Node, outer: string[]): Entry[] {
  return partsOf(parent).flatMap((node) => {
    if (node.type !== 'table' && node.type !== 'pair') return [];
    const keys = [...outer, ...keysOf(node.firstNamedChild)];
    return [{ keys, node }, ...(node.type === 'table' ? entriesOf(node, keys) : [])];
  });
}

function keysOf(key: Node | null): string[] {
  if (key?.type === 'dotted_key') return partsOf(key).flatMap(keysOf);
  return key ? [key.type === 'quoted_key' ? key.text.slice(1, -1) : key.text] : [];
}

/** The keys below a section of dependencies, be it for all platforms or for one. */
function withinSection(keys: string[]): string[] {
  const [section = '', ...rest] = keys[0] === 'target' ? keys.slice(2) : keys;
  return SECTIONS.includes(section) ? rest : [];
}
