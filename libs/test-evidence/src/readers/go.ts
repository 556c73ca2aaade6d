import { folderOf, joinPath, type Files } from '../files';
import { endingIn } from '../locate';
import type { Reader } from './reader';

const MOST_LINES = 200;
const MOST_TESTS = 1000;

/** The folder of the repository that an import path stands for. */
export function folderOfPackage(files: Files, name: string): string | undefined {
  const inModule = (manifest: string) => {
    const module = /^module[ \t]+"?([^\s"]+)/m.exec(files.read(manifest) ?? '')?.[1];
    const isIn = module !== undefined && `${name}/`.startsWith(`${module}/`);
    return isIn ? [joinPath(folderOf(manifest), name.slice(module.length + 1))] : [];
  };
  const exists = (folder: string) => files.kind(folder) === 'folder';
  return inModule('go.mod').find(exists) ?? endingIn(files, 'go.mod').flatMap(inModule).find(exists);
}

export function goFilesIn(files: Files, folder: string): string[] {
  return files.list(folder).filter((path) => path.endsWith('.go') && folderOf(path) === folder);
}

export const go: Reader = (findings) => {
  let failed: string[] = [];
  /** With -v, a test's output comes before its result. */
  const outputs = new Map<string, string[]>();
  let running: string[] | undefined;
  let isExplaining = false;
  let isListingStuck = false;

  function endPackage(name: string): void {
    for (const test of failed.filter((it) => !failed.some((other) => other.startsWith(`${it}/`))))
      findings.test(`${name}\n${test}`, (files) => {
        const marker = `func ${test.split('/')[0] ?? ''}(`;
        const folder = folderOfPackage(files, name);
        const sources = folder === undefined ? [] : goFilesIn(files, folder);
        const file = sources.find((path) => path.endsWith('_test.go') && files.read(path)?.includes(marker));
        return { runner: 'go', name: test, selector: test, marker, file: file ?? '' };
      });
  }

  return (line) => {
    const [, result, test = ''] = /^ {0,200}--- (FAIL|PASS|SKIP): (\S+) \(/.exec(line) ?? [];
    const [, ending, name = ''] = /^(FAIL|ok {2})\t(\S+)/.exec(line) ?? [];
    const begun = /^=== (?:RUN|CONT|NAME) +(\S+)/.exec(line)?.[1];
    const stuck = isListingStuck ? /^\t\t(\S+) \(/.exec(line)?.[1] : undefined;
    isListingStuck = stuck !== undefined || line === '\trunning tests:';
    if (stuck && failed.length < MOST_TESTS) failed.push(stuck);

    if (begun) {
      [running, isExplaining] = [outputs.get(begun) ?? [], false];
      if (outputs.size < MOST_TESTS) outputs.set(begun, running);
    } else if (result) {
      [running, isExplaining] = [undefined, result === 'FAIL'];
      if (isExplaining && failed.length < MOST_TESTS) failed.push(test);
      if (isExplaining) for (const printed of outputs.get(test) ?? []) findings.explains(printed);
      outputs.delete(test);
    } else if (ending) {
      if (ending === 'FAIL' && failed.length === 0) findings.other(line);
      else if (ending === 'FAIL') endPackage(name);
      [failed, running, isExplaining] = [[], undefined, false];
      outputs.clear();
    } else if (isExplaining || line.startsWith('panic: ')) {
      isExplaining = true;
      findings.explains(line);
    } else if (running && running.length < MOST_LINES) running.push(line.slice(0, 200));
  };
};
