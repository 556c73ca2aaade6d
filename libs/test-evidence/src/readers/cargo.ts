import { folderOf, joinPath } from '../files';
import { locate } from '../locate';
import type { Reader } from './reader';

/** Where `a::b::test` may be written, in a target whose root file is `root`. */
function sourcesOf(root: string, name: string): string[] {
  const modules = name.split('::').slice(0, -1).slice(0, 8);
  const paths = modules.map((_, index) =>
    joinPath(folderOf(root), ...modules.slice(0, modules.length - index)),
  );
  return [...paths.flatMap((path) => [`${path}.rs`, `${path}/mod.rs`]), root];
}

export const cargo: Reader = (findings) => {
  let [root, crate] = ['src/lib.rs', ''];
  let state: 'explaining' | 'listing' | undefined;

  function report(name: string): void {
    const [, docFile, item = ''] = /^(.+?\.rs) - (.*?) ?\(line \d+\)/.exec(name) ?? [];
    const [guesses, scope] = [docFile ? [docFile] : sourcesOf(root, name), crate];
    // A line's number would make it another test after every edit above it.
    const stable = docFile ? `${docFile} - ${item}`.trim() : name;
    findings.test(`${crate}\n${root}\n${stable}`, (files) => {
      const marker = docFile ? '' : `fn ${name.split('::').at(-1) ?? ''}(`;
      return {
        runner: 'cargo',
        name: stable,
        selector: stable,
        marker,
        file: locate(files, guesses, marker, scope),
      };
    });
  }

  let hasRun = false;
  return (line) => {
    const [, target, binary = ''] =
      /^ +Running (?:unittests )?(\S+\.rs) \(.*\/([^/]+)-\w+\)$/.exec(line) ?? [];
    if (target) [root, crate] = [target, binary];
    else if (/^running \d+ tests?$/.test(line)) hasRun = true;
    else if (!hasRun) return;
    else if (line.startsWith('test result: ')) [state, hasRun] = [undefined, false];
    else if (line === 'failures:') state = 'listing';
    else if (/^---- .* stdout ----$/.test(line)) state = 'explaining';
    else if (state === 'listing' && line.startsWith('    ')) report(line.trim());
    else if (state === 'explaining' || /^thread '.*panicked at /.test(line)) findings.explains(line);
    else if (line.startsWith("  process didn't exit successfully")) findings.other(line);
  };
};
