import { locate } from '../locate';
import { ANY_TEXT } from '../model';
import { lastWords, markerOf, SUITE, type Findings, type Reader } from './reader';

const SCRIPT = /\.([cm]?[jt]sx?|vue|svelte)$/;
const LONGEST_TITLE_LINES = 10;

function report(findings: Findings, runner: string, path: string, name: string, selector = name): void {
  findings.test(`${path}\n${name}`, (files, scope) => {
    const marker = markerOf(name.split(SUITE).at(-1) ?? '');
    return { runner, name, selector, marker, file: locate(files, lastWords(path), marker, scope) };
  });
}

export const jest: Reader = (findings) => {
  let path: string | undefined;
  let title: string[] | undefined;
  let isExplaining = false;

  return (line) => {
    if (title && path) {
      if (line !== '' && title.push(line) < LONGEST_TITLE_LINES) return;
      const name = title.join('\n').replaceAll(' › ', SUITE);
      report(findings, 'jest', path, name === 'Test suite failed to run' ? '' : name);
      title = undefined;
    }
    const [, result, rest = ''] = /^ ?(PASS|FAIL) {1,2}(.*)/.exec(line) ?? [];
    if (result) {
      const file = rest.replace(/ \([\d.]+ m?s[^()]{0,40}\)$/, '');
      [path, isExplaining] = [result === 'FAIL' && SCRIPT.test(file) ? file : undefined, false];
    } else if (path && line.startsWith('  ● ')) {
      isExplaining = line !== '  ● Console';
      if (isExplaining) title = [line.slice(4)];
    } else if (/^Jest: .*threshold/.test(line)) findings.other(line);
    else if (/^\S/.test(line)) {
      isExplaining = false;
      if (line.startsWith('Test Suites: ')) path = undefined;
    } else if (isExplaining) findings.explains(line);
  };
};

export const vitest: Reader = (findings) => {
  let section: string | undefined;
  let failure: { path: string; title: string[] } | undefined;

  return (line) => {
    if (failure) {
      // Nothing but the error ends a title of several lines.
      const goesOn = !/^( |$|[\w$.]{1,80}( \[\w+\])?:|\w*Error\b|[{⎯])/.test(line);
      if (goesOn && failure.title.push(line) < LONGEST_TITLE_LINES) return;
      const name = failure.title.join('\n');
      const isSuite = section === 'Failed Suites' && name !== '';
      report(findings, 'vitest', failure.path, name, isSuite ? `${name}${SUITE}${ANY_TEXT}` : name);
      failure = undefined;
    }
    const heading = /^⎯{1,200} (Failed Suites|Failed Tests|Unhandled Errors|Startup Error) /.exec(line)?.[1];
    if (heading) section = heading;
    if (heading && !heading.startsWith('Failed')) findings.other(line);
    if (/^ Test Files /.test(line)) section = undefined;
    if (/^ERROR: Coverage for /.test(line)) findings.other(line);
    if (!section) return;
    if (!line.startsWith(' FAIL  ')) return findings.explains(line);
    const [head = '', ...titles] = line.slice(' FAIL  '.length).split(SUITE);
    const path = head.split(' [ ')[0] ?? '';
    failure = { path, title: [titles.join(SUITE)] };
  };
};
