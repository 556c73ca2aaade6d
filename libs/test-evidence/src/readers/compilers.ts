import type { Reader } from './reader';

const ERRORS = [
  /^\S.{0,500}?(\(\d+,\d+\):|:\d+:\d+ -) error TS\d+:/, // tsc
  /^\S.{0,500}?:\d+(:\d+)?: (fatal )?error\b/, // gcc, clang, javac, mypy
  /^\S.{0,500}?: undefined reference to /, // ld
  /^(vet: )?\S{1,500}\.go:\d+:\d+: /, // go
  /^\[ERROR\] \S.{0,500}?\.\w{1,6}:\[\d+,\d+\]/, // javac under Maven
];

export const compilers: Reader = (findings) => {
  let previous = '';
  let heading = '';
  let traceback: string[] | undefined;
  return (line) => {
    if (traceback) {
      if (/^ +File "/.test(line)) traceback = [...traceback.slice(-50), line];
      if (/^\S/.test(line)) {
        findings.other([...traceback, line].join('\n'));
        traceback = undefined;
      }
    } else if (line === 'Traceback (most recent call last):') traceback = [];
    else if (/^ {2}File ".*", line \d+$/.test(line)) traceback = [line];
    // rustc gives the place beneath the message, and so does it for a warning.
    else if (/^ +--> /.test(line) && /^error(\[E\d+\])?: /.test(previous)) findings.other(line);
    // ESLint gives the file once, above its problems.
    else if (/^ +\d+:\d+ +error {2}/.test(line)) findings.other(heading);
    else if (/error|\.go:|undefined ref/i.test(line) && ERRORS.some((error) => error.test(line)))
      findings.other(line);
    if (/^\S/.test(line)) heading = line;
    previous = line;
  };
};
