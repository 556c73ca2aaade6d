import { posix } from 'node:path';
import type { TestFile } from '../model';
import { codeLines } from '../readers';

const ASSERTS = /(assert|expect|should|refute|must_|verify)|\b(require|check)(_\w+)?\((?!['"])/i;
const SKIPS =
  /^(x(it|describe|context|specify|scenario)|skip|pending)\b(?! *[=.])|(\|\||&&) skip\b|markTest(Skipped|Incomplete)|^\[Ignore\b|\(Skip *=|\bXCTSkip|\bGTEST_SKIP|\bDISABLED_|@(module)?tag :skip|, (:skip\b|skip: )/;
const SHELL_ASSERTS = /\[\[? |(?<![\w/.-])(test|grep|diff|cmp|fail\w*)\s|\b(exit|return) [1-9"$]|assert/;
const EXCUSED = /\|\| *(true|:|exit 0|echo [^;&|]*)$/;
const ENDS_WELL = /(^|[;&|{] *|then )exit( 0)? *(;|$)/;

/** For a language that is not parsed: the file is one test, and each line that looks like an assertion is one. */
export function readLines(text: string, path: string): TestFile {
  const lines = codeLines(text).map((line) => line.replace(/\s+/g, ' '));
  const isShell = /\.(sh|bash|bats)$/.test(path) || /^#!.*sh\b/.test(text);
  const isCheck = (line: string) =>
    isShell ? SHELL_ASSERTS.test(line) && !EXCUSED.test(line) : ASSERTS.test(line);
  const lastOption = lines.findLast((line) => /^(set|#!\S+) [-+](\w*e|o errexit)/.test(line));
  const test = {
    name: posix.basename(path),
    suite: '',
    body: lines.join(';'),
    checks: lines.filter(isCheck),
    calls: [],
    cases: [],
    skips: [
      ...lines.filter((line) => SKIPS.test(line)).map((_, index) => `skip ${index}`),
      ...(isShell && !lastOption?.includes(' -') ? ['goes on after a failure'] : []),
    ],
    exits: isShell ? lines.slice(0, -1).filter((line) => ENDS_WELL.test(line)).length : 0,
  };
  return { tests: [test], silencers: [] };
}
