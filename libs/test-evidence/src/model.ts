export const MOST_TESTS = 100;
/** Stands in a name for a masked secret, or for an end that was cut off. */
export const ANY_TEXT = '***';

export type Runner = 'node' | 'jest' | 'vitest' | 'pytest' | 'go' | 'cargo' | 'maven';

export interface FailedTest {
  /** With its suites before it, joined by " > ". Empty if the whole file failed. */
  name: string;
  /** From the repository's root. Empty if it could not be found. */
  file: string;
  /** A `Runner`, or `junit`. */
  runner: string;
  /** What the runner's filter knows it by. */
  selector: string;
  /** Text that the file holds as long as it has this test. Empty if there is none, as for a name that is computed. */
  marker: string;
}

export interface Failure {
  tests: FailedTest[];
  /** Something besides `tests` failed, or may have. */
  otherFailure: boolean;
  /** A failed test or a compiler's error was found. */
  isRead: boolean;
  anyPassed: boolean;
  /** The parts of the output that may name a file at fault. Only the first that names one counts. */
  passages: string[];
  /** The passages are a known tool's, and so hold ordinary words that may happen to be files' names. */
  isKnownTool: boolean;
}

const lettersOf = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');

/** A report and a runner's own output spell one test's name in different ways. */
export function isSameTest(a: FailedTest, b: FailedTest): boolean {
  if (a.file && b.file && a.file !== b.file) return false;
  if (a.runner === b.runner || !a.name || !b.name) return a.name === b.name;
  const [short = '', long = ''] = [a, b]
    .map(({ name }) => lettersOf(name))
    .sort((x, y) => x.length - y.length);
  return short !== '' && long.endsWith(short);
}
