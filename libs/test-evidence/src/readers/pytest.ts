import { locate } from '../locate';
import { SUITE, type Findings, type Reader } from './reader';

/** `id` is a node id without its file, such as `TestCart::test_total[2]`. */
function report(findings: Findings, path: string, id: string): void {
  const [plain = ''] = id.split('[');
  const name = plain.replaceAll('::', SUITE) + id.slice(plain.length);
  findings.test(`${path}\n${id}`, (files, scope) => {
    const marker = id && `def ${plain.split('::').at(-1) ?? ''}(`;
    return { runner: 'pytest', name, selector: id, marker, file: locate(files, [path], marker, scope) };
  });
}

/** A message follows an id after " - ", which a parameter may hold too. */
function idIn(text: string): string {
  const [dash, bracket] = [text.indexOf(' - '), text.indexOf('[')];
  if (dash === -1) return text;
  if (bracket === -1 || dash < bracket) return text.slice(0, dash);
  const end = text.indexOf('] - ');
  return end === -1 ? text : text.slice(0, end + 1);
}

export const pytest: Reader = (findings) => {
  let section = '';
  let heading: string | undefined;
  let isCaptured = false;
  /** From the failures' headings, for when `-r` has turned the summary off. */
  let headed: [path: string, id: string][] = [];

  return (line) => {
    const title = /^=+ (.*) =+$/.exec(line)?.[1];
    if (/^\d+ (failed|passed|errors?)\b.* in [\d.]+s/.test(title ?? line)) {
      for (const [path, id] of headed) report(findings, path, id);
      [section, headed] = ['', []];
    } else if (title) section = title;
    else if (section === 'short test summary info') {
      const [, path, rest = ''] = /^(?:FAILED|ERROR) (.+?\.\w{1,5})(?:::(.*)|$| - )/.exec(line) ?? [];
      if (path === undefined) return;
      headed = [];
      report(findings, path, idIn(rest));
    } else if (section === 'FAILURES' || section === 'ERRORS') {
      const next = /^_+ (?:ERROR at \w+ of )?([^_ ].*) _+$/.exec(line)?.[1];
      if (next) [heading, isCaptured] = [next, false];
      else if (/^-+ (Captured|coverage)\b/.test(line)) isCaptured = true;
      // Indented lines are source, whose imports are not at fault for being shown.
      if (next || isCaptured || /^(>| {4})/.test(line)) return;
      findings.explains(line);
      const path = /^([^:]+\.py):\d+:/.exec(line)?.[1];
      if (!path || !heading || headed.length > 1000) return;
      const id = heading.startsWith('ERROR collecting')
        ? ''
        : heading.replace(/^[^[]+/, (it) => it.replaceAll('.', '::'));
      headed.push([id ? path : heading.slice('ERROR collecting '.length), id]);
      heading = undefined;
    }
    if (/^(FAIL Required test coverage|INTERNALERROR>)/.test(line)) findings.other(line);
  };
};
