import { ancestorsOf, pathOf } from '@steward/folder';
import type { Context } from '../context';
import { readChanges } from '../history/changes';
import { movesIn, type Moves } from '../history/moves';
import type { FullPage } from '../pages/page';
import { passageAt } from './historical';
import type { Suspicion } from './proof';
import { SOURCE } from './snapshot';
import { isScript } from './snippets';

/** Words that say that a path is the project's own, and not one for the reader to make. */
const POINTING =
  /\b(see|(defined|implemented|declared|found|lives?|located|code is|source is) (in|at)|source:?)\s*$/i;
const TO_THE_READER = /\b(your|you|our|create|add|new|name[ds]?|called|e\.g|example|such as)\b/i;
/** Most projects have a file of such a name. */
const COMMON = /(^|\/)(index|main|app|server|client|config|store|utils?|types|routes?|setup)(\.\w+)*$/i;
const RELATIVE_IMPORT = /\b(?:from |import |(?:require|import)\()["'](\.\.?\/[^"'\n]+)["']/g;
const SPELLINGS = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.cjs', '/index.ts', '/index.js'];

/** Returns what checks the source files that a page names in inline code, or imports by a relative path. */
export function pathChecker({ folder, tree }: Context) {
  let moves: Promise<Moves> | undefined;

  async function check(file: string, target: string, spellings: string[]) {
    const path = target.replace(/(:\d+)+$/, '');
    const paths = [path, ...spellings.map((it) => path.replace(SOURCE, '') + it)];
    const places = ancestorsOf(file).flatMap((base) => paths.map((it) => pathOf(base, it)));
    if (places.some((place) => tree.at(place) && tree.at(place) !== 'outside')) return undefined;
    // It may be meant from the folder of a package.
    if (folder.files.some((other) => other.endsWith(`/${path}`))) return undefined;
    const history = await (moves ??= readChanges(folder).then(movesIn));
    const was = places.find((place) => history.has(place));
    const now = was && history.destinationOf(was);
    return { was, message: `${path} does not exist${now ? `: it was moved to ${now}` : ''}.` };
  }

  return async (file: string, page: FullPage, lines: string[]): Promise<Suspicion[]> => {
    const inline = page.spans
      .filter(({ code }) => code.length < 300 && /^[\w@.-]+(\/[\w@.[\]-]+)+(:\d+){0,2}$/.test(code))
      .filter(({ code }) => SOURCE.test(code.replace(/(:\d+)+$/, '')))
      .map(({ line, code, before }) => ({
        line,
        target: code,
        isPointedAt: POINTING.test(before),
        spellings: [],
      }));
    const imported = page.fences
      .filter(({ language }) => isScript(language))
      .flatMap(({ line, code }) =>
        [...code.matchAll(RELATIVE_IMPORT)].map(({ 1: target = '', index }) => ({
          line: line + code.slice(0, index).split('\n').length,
          target,
          isPointedAt: false,
          spellings: SPELLINGS,
        })),
      );
    const suspicions: Suspicion[] = [];
    for (const { line, target, isPointedAt, spellings } of [...inline, ...imported]) {
      const { was, message } = (await check(file, target, spellings)) ?? {};
      if (message === undefined || (was === undefined && !isPointedAt)) continue;
      const mayBeTheirs =
        !isPointedAt && (COMMON.test(target) || TO_THE_READER.test(passageAt(lines, page, line)));
      const doubt = mayBeTheirs ? "it may be the reader's own file" : undefined;
      suspicions.push({ file, line, target, message, doubt, heldIn: (past) => past.hasFile(was ?? '') });
    }
    return suspicions;
  };
}
