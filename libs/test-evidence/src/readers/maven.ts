import type { Files } from '../files';
import { locate } from '../locate';
import type { FailedTest } from '../model';
import { SUITE, type Reader } from './reader';

export function javaTest(files: Files, className: string, method: string, scope = ''): FailedTest {
  const path = (className.split('$')[0] ?? '').replaceAll('.', '/');
  const [plain = ''] = method.split(/[([{]/);
  const marker = plain && `${plain}(`;
  const guesses = ['java', 'kt', 'groovy', 'scala'].map(
    (kind) => `src/test/${kind === 'kt' ? 'kotlin' : kind}/${path}.${kind}`,
  );
  const file = locate(files, guesses, marker, scope) || locate(files, [`${path}.java`], marker, scope);
  // JUnit 4 counts a parameter as part of the method's name.
  const pattern = /^[\p{L}\p{N}_$]+$/u.test(plain)
    ? `#${plain}${method[plain.length] === '[' ? '*' : ''}`
    : '';
  const name = [className, method].filter(Boolean).join(SUITE);
  return { runner: 'maven', name, file, marker, selector: className + pattern };
}

/** Surefire 2 prints `method(Class)`, and Surefire 3 `Class.method`. */
function split(test: string): [className: string, method: string] {
  const [, oldMethod, oldClass] = /^(.+)\(([\w.$]+)\)$/.exec(test) ?? [];
  if (oldMethod && oldClass && !/^[\w$]+\./.test(oldMethod)) return [oldClass, oldMethod];
  const [head = ''] = test.split(/[([{ ]/);
  const at = head.lastIndexOf('.');
  return /^[a-z_]/.test(head.slice(at + 1)) && at > 0 ? [head.slice(0, at), test.slice(at + 1)] : [head, ''];
}

export const maven: Reader = (findings) => {
  let isExplaining = false;
  let running = '';
  return (line) => {
    const text = line.replace(/^\[(ERROR|INFO|WARNING)\] /, '');
    running = /^Running ([\w.$]+)$/.exec(text)?.[1] ?? running;
    const at =
      /<<< (FAILURE|ERROR)!$/.test(text) && !text.startsWith('Tests run:')
        ? text.indexOf(' Time elapsed:')
        : -1;
    if (at > 0) {
      const test = text.slice(0, at).trimEnd().replace(/ --$/, '');
      // Surefire 2.22 prints only the method for JUnit 5.
      const [className, method] = /^[a-z_]\w*(\{.*|\[.*|\([\w, ]*\)\[.*)?$/.test(test)
        ? [running, test]
        : split(test);
      findings.test(`${className}\n${method}`, (files) => javaTest(files, className, method));
      isExplaining = true;
    } else if (line === '' || line.startsWith('[') || text.startsWith('Running ')) isExplaining = false;
    // The frames of libraries have names such as Assert.java, which a project's files may have too.
    else if (
      isExplaining &&
      !/^\s+at (java|jdk|sun|junit|org\.(junit|apache\.maven|opentest4j))\./.test(line)
    )
      findings.explains(line);
    if (/^Failed to execute goal /.test(text) && !/surefire|failsafe/.test(text)) findings.other('');
  };
};
