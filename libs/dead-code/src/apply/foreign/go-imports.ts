import type { Node } from 'web-tree-sitter';
import { declarationsOf, extentOf, usesOf } from './go-declarations';
import { cutLines, type Removal } from './source';
import { isField, nameOf, type Parse } from './syntax';

const UNCLEAR = { problem: 'It is not clear which imports the file would still need.' };

const qualifies = (use: Node) =>
  isField(use, 'package') || (use.parent?.type === 'selector_expression' && isField(use, 'operand'));

/** Go does not compile with an unused import, so those that only the removed code used go with it. */
export function removeOrphanedImports(text: string, removed: Node, parse: Parse): Removal {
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
    return removeOrphanedImports(cutLines(text, lines), removed, parse);
  }
  return { text };
}

/** The alias, or the name that the path suggests, as in `gopkg.in/yaml.v3` and `example.com/go-isatty/v2`. */
function packageName(specification: Node): string {
  const isVersion = (part: string) => part.startsWith('v') && Number(part.slice(1)) > 1;
  const path = specification.childForFieldName('path')?.text.slice(1, -1) ?? '';
  const [last = ''] = (path.split('/').findLast((part) => !isVersion(part)) ?? '').split('.');
  return nameOf(specification) ?? (last.startsWith('go-') ? last.slice('go-'.length) : last);
}
