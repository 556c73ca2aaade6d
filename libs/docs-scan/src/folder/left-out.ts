import { isWithin, nameOf, parentOf } from '@steward/folder';
import type { LeftOut } from '../report';
import type { Folder } from './folder';
import { pathMatcher, patternsIn } from './ignores';
import type { Tree } from './tree';

const TESTS = /^(tests?|test[-_]?(suite|cases|s?[-_]\w+)|[\w-]+[-_]tests?|e2e|cypress)$/i;
const INPUTS =
  /^(__\w*(tests?|fixtures?|snapshots?|mocks)__|([\w-]*[-_])?fixtures?|test[-_]?(data|files|inputs?)|snapshots|goldens?|archetypes)$/i;
const VENDORED =
  /^(node_modules|bower_components|site-packages|Pods|_?vendor(ed|s)?|(third|3rd)[-_]?party)$/i;
const DOCS = /^(docs?|documentation|guides?|manual|content|book|website|wiki)$/i;
const INPUT_FILE = /\.(test|spec|snap|expected|golden|fixture|input|output)\.\w+$/i;

function kindOf(name: string, isInDocs: boolean): LeftOut | undefined {
  if (isInDocs && !/^(__|node_modules$)/.test(name)) return undefined;
  if (VENDORED.test(name)) return 'vendored';
  if (/^_*generated_*$/.test(name)) return 'generated';
  return INPUTS.test(name) || TESTS.test(name) ? 'tests' : undefined;
}

/**
 * Returns what tells, from its path, why a page is no part of the project's docs. In docs, a folder named `tests`
 * is about tests. The folder that was asked for is never a reason.
 */
export function leftOutFinder({ files, scanned }: Folder, tree: Tree): (path: string) => LeftOut | undefined {
  const marked = files
    .filter((path) => path.endsWith('.gitattributes'))
    .flatMap((path) =>
      (['vendored', 'generated'] as const).flatMap((kind) => {
        const patterns = patternsIn(tree.read(path)).flatMap((line) => {
          const [, glob, not, value] =
            new RegExp(String.raw`^(\S+)\s(?:.*\s)?([-!])?linguist-${kind}(?:=(\w+))?(?!\S)`).exec(line) ??
            [];
          return glob === undefined ? [] : `${not || value === 'false' ? '!' : ''}${glob}`;
        });
        return patterns.length > 0 ? { kind, matches: pathMatcher(patterns, parentOf(path)) } : [];
      }),
    );
  const known = new Map<string, LeftOut | 'docs' | undefined>();

  function ofFolder(folder: string): LeftOut | 'docs' | undefined {
    if (known.has(folder) || folder === '') return known.get(folder);
    const [above, name] = [ofFolder(parentOf(folder)), nameOf(folder)];
    const own = isWithin(folder, scanned) ? undefined : kindOf(name, above === 'docs');
    const kind = above && above !== 'docs' ? above : (own ?? (DOCS.test(name) ? 'docs' : above));
    known.set(folder, kind);
    return kind;
  }

  return (path) => {
    const folder = parentOf(path);
    const kind = ofFolder(folder);
    // A test folder's own README tells how to run them.
    if (
      kind === 'tests' &&
      /\/readme\.md$/i.test(path) &&
      TESTS.test(nameOf(folder)) &&
      !ofFolder(parentOf(folder))
    )
      return undefined;
    if (kind && kind !== 'docs') return kind;
    // Projects mark their docs as vendored only to keep them out of GitHub's count of languages.
    const mark = marked.find(
      (it) =>
        (it.kind === 'generated' || kind !== 'docs') &&
        it.matches(path) &&
        !it.matches(`${scanned}/any.md`.replace(/^\//, '')),
    );
    return mark?.kind ?? (kind !== 'docs' && INPUT_FILE.test(path) ? 'tests' : undefined);
  };
}
