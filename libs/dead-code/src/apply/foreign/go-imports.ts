import type { Node } from 'web-tree-sitter';
import { declarationsOf, extentOf, usesOf } from './go-declarations';
import { cutLines, type IsLoaded, type Removal } from './source';
import { isField, nameOf, type Parse } from './syntax';

const UNCLEAR = { problem: 'It is not clear which imports the file would still need.' };

/** Loading one of these registers a format, a hash or a handler, or lets a directive be used. */
const REGISTERS = /^(?:image\/(?:gif|jpeg|png)|crypto\/(?:md5|sha\d+)|net\/http\/pprof|expvar|embed|unsafe)$/;

const STANDARD =
  /^(?:archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|encoding|errors|flag|fmt|go|hash|html|image|index|io|iter|log|maps|math|mime|net|os|path|plugin|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|testing|text|time|unicode|unique|weak)(?:\/|$)/;

/** Outside the standard library any package may register itself, as a driver does. */
const mayAct = (path: string) => !STANDARD.test(path);

const qualifies = (use: Node) =>
  isField(use, 'package') || (use.parent?.type === 'selector_expression' && isField(use, 'operand'));

/**
 * Go does not compile with an unused import, so those that only the removed code used go with it. One whose loading
 * may do something becomes a blank import, unless `isLoaded` says that the package's other files load it.
 */
export function removeOrphanedImports(
  text: string,
  removed: Node,
  parse: Parse,
  isLoaded: IsLoaded,
): Removal {
  const root = parse(text);
  for (const declaration of declarationsOf(root).filter(({ node }) => node.type === 'import_spec')) {
    const name = packageName(declaration.node);
    if (name === '_') continue;
    const uses = usesOf(root, name).filter(({ parent }) => parent?.type !== 'import_spec');
    const wasNeeded = usesOf(removed, name).some(qualifies);
    if (uses.some(qualifies)) {
      // A variable of the same name may be all that is left.
      if (wasNeeded && !uses.every(qualifies)) return UNCLEAR;
      continue;
    }
    const lines = extentOf(text, declaration);
    if (!wasNeeded || name === 'C' || !lines) return UNCLEAR;
    const { node } = declaration;
    const path = pathIn(node);
    const blank = `${text.slice(0, node.startIndex)}_ "${path}"${text.slice(node.endIndex)}`;
    const rest = REGISTERS.test(path) || (mayAct(path) && !isLoaded(path)) ? blank : cutLines(text, lines);
    return removeOrphanedImports(rest, removed, parse, isLoaded);
  }
  return { text };
}

const pathIn = (specification: Node) => specification.childForFieldName('path')?.text.slice(1, -1) ?? '';

/** The alias, or the name that the path suggests, as in `gopkg.in/yaml.v3` and `example.com/go-isatty/v2`. */
function packageName(specification: Node): string {
  const isVersion = (part: string) => part.startsWith('v') && Number(part.slice(1)) > 1;
  const path = pathIn(specification);
  const [last = ''] = (path.split('/').findLast((part) => !isVersion(part)) ?? '').split('.');
  return nameOf(specification) ?? (last.startsWith('go-') ? last.slice('go-'.length) : last);
}
