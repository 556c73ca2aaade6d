import { createMasker } from '@steward/process';
import type { Files } from './files';
import { lineSplitter } from './lines';
import { ANY_TEXT, isSameTest, MOST_TESTS, type FailedTest, type Failure } from './model';
import { cargo } from './readers/cargo';
import { compilers } from './readers/compilers';
import { go } from './readers/go';
import { jest, vitest } from './readers/jest';
import { findReports, readReport } from './readers/junit';
import { maven } from './readers/maven';
import { spec, tap } from './readers/node';
import { keptLines, plainOutput } from './readers/plain';
import { pytest } from './readers/pytest';
import type { Findings, Sighting } from './readers/reader';

const runners = [tap, spec, jest, vitest, pytest, go, cargo, maven];
const LONGEST_NAME = 500;
const MOST_STREAMS = 100;
/** pnpm, Turborepo, Lerna and Yarn start each line with the package that printed it. */
const PREFIX = /^(?:([\w@./-]+)[ :]test[\w:-]*:|(@[\w./-]+):|\[([a-z@][\w./-]*)\]:)(?: |$)/;
/** npm, Vitest and make say which package or folder the next lines are from. */
const SCOPE = /^(?:> (@?[^@\s]+)@\S* [\w:-]+| RUN {2}v\S+ (\/.*)|make\S*: Entering directory '(.*)')/;
const PASSED = /^\s*(ok\s|[✔✓] |PASS\b|--- PASS)|\b[1-9]\d* passed\b/;
const SOURCE_LINE = /^\s*(> *)?\d+ ?\|/;

export interface ReadOptions {
  files: Files;
  /** A report that has not changed since this time of the file system is not this run's. */
  since: number;
  /** A glob. Without one, reports are looked for if the output names no failed test. */
  testReport?: string;
  secrets: readonly string[];
}

/** Reads a command's output as it comes. Call `finish` once, and only if the failure is wanted. */
export function failureReader(): {
  write: (text: string) => void;
  finish: (options: ReadOptions) => Failure;
} {
  const sightings = new Map<string, (files: Files) => FailedTest>();
  const explanation = keptLines(1000);
  const plain = plainOutput();
  const streams = new Map<string, (line: string) => void>();
  let [otherFailure, anyPassed, isExplained] = [false, false, false];

  function findingsOf(scopeNow: () => string): Findings {
    return {
      test(key, sighting: Sighting) {
        const scope = scopeNow();
        const id = `${scope}\n${key}`;
        if (sightings.size < MOST_TESTS) sightings.set(id, (files) => sighting(files, scope));
        else otherFailure ||= !sightings.has(id);
      },
      explains(line) {
        isExplained = true;
        if (line !== '' && !SOURCE_LINE.test(line)) explanation.add(line.slice(0, 500));
      },
      other(line) {
        otherFailure = true;
        explanation.add(line);
      },
    };
  }

  function streamOf(prefix: string): (line: string) => void {
    let scope = prefix;
    const findings = findingsOf(() => scope);
    const readers = runners.map((reader) => reader(findings));
    const readErrors = compilers(findings);
    return (line) => {
      const [isScope, ...names] = SCOPE.exec(line) ?? [];
      if (isScope && !prefix) scope = names.find(Boolean) ?? '';
      isExplained = false;
      for (const read of readers) read(line);
      // A compiler's message inside a test's failure is that test's.
      if (!(isExplained as boolean)) readErrors(line);
    };
  }

  const lines = lineSplitter((whole) => {
    const [start = '', ...names] = PREFIX.exec(whole) ?? [];
    const prefix = streams.size < MOST_STREAMS ? (names.find(Boolean) ?? '') : '';
    const line = fromGoJson(whole.slice(start.length));
    if (line === undefined) return;
    const stream = streams.get(prefix) ?? streamOf(prefix);
    streams.set(prefix, stream);
    stream(line);
    anyPassed ||= PASSED.test(line) || hasMavenPass(line);
    if (sightings.size === 0) plain.read(line);
  });

  function finish({ files, since, testReport, secrets }: ReadOptions): Failure {
    const isCut = lines.end();
    for (const stream of streams.values()) stream('');
    // Without its colours or its entities, text may spell a secret that the mask on the output did not see.
    const masker = createMasker(secrets);
    const mask = (text: string) => masker.write(text) + masker.end();
    const tests: FailedTest[] = [];
    function collect(): void {
      for (const sighting of sightings.values()) {
        const test = tidy(sighting(files), files, mask);
        if (tests.some((other) => isSameTest(other, test))) continue;
        if (tests.length < MOST_TESTS) tests.push(test);
        else otherFailure = true;
      }
      sightings.clear();
    }
    collect();
    if (testReport !== undefined || tests.length === 0) {
      const findings = findingsOf(() => '');
      for (const path of findReports(files, since, testReport))
        if (readReport(files, path, findings)) anyPassed = true;
      collect();
    }
    const isKnownTool = tests.some(({ file }) => file !== '');
    const passages = [explanation.text(), ...(tests.length === 0 ? plain.passages() : [])];
    const isRead = tests.length > 0 || otherFailure;
    return {
      tests,
      isRead,
      otherFailure: otherFailure || isCut || tests.length === 0,
      anyPassed,
      passages,
      isKnownTool,
    };
  }

  return { write: (text) => lines.write(text), finish };
}

function tidy(test: FailedTest, files: Files, mask: (text: string) => string): FailedTest {
  const clean = (text: string) => {
    const masked = mask(text.replace(/[^\P{Cc}\t\n]/gu, ''));
    return (masked.length > LONGEST_NAME ? masked.slice(0, LONGEST_NAME) + ANY_TEXT : masked).toWellFormed();
  };
  const [name, file] = [clean(test.name), mask(test.file)];
  const isWritten = name === test.name && (files.read(file)?.includes(test.marker) ?? false);
  return { ...test, name, file, selector: clean(test.selector), marker: isWritten ? test.marker : '' };
}

function hasMavenPass(line: string): boolean {
  const [, all, ...failed] =
    /Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)/.exec(line) ?? [];
  return Number(all) > failed.reduce((sum, count) => sum + Number(count), 0);
}

/** `go test -json` wraps each line in an event. Undefined for an event that has none. */
function fromGoJson(line: string): string | undefined {
  if (!/^\{"(Time|ImportPath)":.*"Action":/.test(line)) return line;
  try {
    const { Output: output } = JSON.parse(line) as { Output?: unknown };
    return typeof output === 'string' ? output.trimEnd() : undefined;
  } catch {
    return line;
  }
}
