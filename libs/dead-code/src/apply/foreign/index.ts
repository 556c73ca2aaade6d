import { basename, extname } from 'node:path';
import { removeFromCargo } from './cargo';
import { removeFromGo } from './go';
import { removeFromPython } from './python';
import { removeFromRust } from './rust';
import type { IsLoaded, Removal } from './source';
import { withParser, type Grammar, type Parse } from './syntax';

type Editor = [Grammar, (text: string, symbol: string, parse: Parse, isLoaded: IsLoaded) => Removal];

const EDITORS = new Map<string, Editor>([
  ['.py', ['python', removeFromPython]],
  ['.go', ['go', removeFromGo]],
  ['.rs', ['rust', removeFromRust]],
  ['Cargo.toml', ['toml', removeFromCargo]],
]);

const editorOf = (path: string) => EDITORS.get(basename(path)) ?? EDITORS.get(extname(path));

export const isForeign = (path: string): boolean => editorOf(path) !== undefined;

/** Removes one symbol from a Python, Go or Rust file, or one dependency from a Cargo.toml. */
export async function removeForeign(
  path: string,
  text: string,
  symbol: string,
  isLoaded: IsLoaded = () => false,
): Promise<Removal> {
  const [grammar, remove] = editorOf(path) ?? [];
  if (!grammar || !remove) return { problem: `Steward cannot edit a file such as ${basename(path)}.` };
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const source = text.slice(mark.length);
  return withParser(grammar, (parse) => {
    if (parse(source).hasError) return { problem: 'Steward cannot parse the file.' };
    const removal = remove(source, symbol, parse, isLoaded);
    if ('problem' in removal) return removal;
    if (parse(removal.text).hasError) return { problem: `The file would not parse without ${symbol}.` };
    return { text: mark + removal.text };
  });
}
