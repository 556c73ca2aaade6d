import { Parser } from 'htmlparser2';
import picomatch from 'picomatch';
import type { Files } from '../files';
import { locate } from '../locate';
import type { FailedTest } from '../model';
import { javaTest } from './maven';
import { markerOf, SUITE, type Findings } from './reader';

const MOST_REPORTS = 2000;
const LARGEST_REPORT = 8 * 1024 * 1024;
const LONGEST_MESSAGE = 8000;
const DEEPEST = 200;
/** A build copies the XML files that tests use as their input. */
const INPUTS = /(^|\/)(resources|(test-)?classes|_*fixtures_*|testdata)\//;

/** The reports that were written after `since`. Without a glob, any XML file may be one. */
export function findReports(files: Files, since: number, glob: string | undefined): string[] {
  const { base, isGlob } = picomatch.scan(glob ?? '**', { unescape: true });
  const isXml = (path: string) => path.endsWith('.xml') && !INPUTS.test(path);
  const isWanted = glob && isGlob ? picomatch(glob, { dot: true }) : isXml;
  const named = files.kind(base) === 'file' ? [base] : files.list(base).filter((path) => isWanted(path));
  return named.filter((path) => (files.changedAt(path) ?? 0) > since).slice(0, MOST_REPORTS);
}

type Attributes = Partial<Record<string, string>>;

function toTest(files: Files, test: Attributes, suites: Attributes[]): FailedTest {
  const { name: title = '', classname = '' } = test;
  if (/^([a-z_][\w]*\.)*[A-Z][\w$]*$/.test(classname)) {
    const java = javaTest(files, classname, title);
    if (java.file) return java;
  }
  const module = classname.replace(/(\.[A-Z]\w*)+$/, '');
  const python = /^[\w.]+$/.test(module) ? [`${module.replaceAll('.', '/')}.py`] : [];
  const around = suites.toReversed().flatMap((suite) => [suite.file, suite.filepath, suite.name]);
  const guesses = [test.file, classname, ...python, ...around].flatMap((it) => (it?.includes('.') ? it : []));
  const marker = markerOf((title.split(SUITE).at(-1) ?? '').split('[')[0] ?? '');
  const file = locate(files, guesses, marker);
  if (file.endsWith('.py')) {
    const parts = [...classname.slice(module.length).split('.').filter(Boolean), title];
    return { runner: 'pytest', name: parts.join(SUITE), selector: parts.join('::'), file, marker };
  }
  const isTelling = classname !== 'test' && !title.includes(classname) && !file.endsWith(classname);
  return {
    runner: 'junit',
    name: (isTelling ? classname + SUITE : '') + title,
    selector: title,
    file,
    marker,
  };
}

/** Entities that a document declares are never expanded. Returns whether a test passed. */
export function readReport(files: Files, path: string, findings: Findings): boolean {
  const xml = files.read(path, LARGEST_REPORT) ?? '';
  if (!/<testsuites?[\s>]/.test(xml.slice(0, 4096))) return false;
  if (!/<(failure|error)[\s/>]/.test(xml)) return xml.includes('<testcase');
  const suites: Attributes[] = [];
  let test: { attributes: Attributes; message?: string; isSkipped?: boolean } | undefined;
  let [depth, isInFailure, anyPassed] = [0, false, false];
  const parser: Parser = new Parser(
    {
      onopentag(tag, attributes: Attributes) {
        // The parser's work for each tag grows with the depth.
        if (++depth > DEEPEST) parser.pause();
        if (tag === 'testsuite') suites.push(attributes);
        else if (tag === 'testcase') test = { attributes };
        else if (test && tag === 'skipped') test.isSkipped = true;
        else if (test && (tag === 'failure' || tag === 'error'))
          [test.message, isInFailure] = [`${attributes.message ?? ''}\n`, true];
      },
      ontext(text) {
        if (isInFailure && test?.message && test.message.length < LONGEST_MESSAGE) test.message += text;
      },
      onclosetag(tag) {
        depth--;
        if (tag === 'failure' || tag === 'error') isInFailure = false;
        if (tag === 'testsuite') suites.pop();
        if (tag !== 'testcase' || !test) return;
        const [{ attributes, message, isSkipped }, around] = [test, suites.slice(-5)];
        test = undefined;
        if (isSkipped) return;
        if (message === undefined) return void (anyPassed = true);
        const key = [path, around.at(-1)?.name, attributes.classname, attributes.name].join('\n');
        findings.test(key, () => toTest(files, attributes, around));
        for (const line of message.slice(0, LONGEST_MESSAGE).split('\n')) findings.explains(line);
      },
    },
    { xmlMode: true },
  );
  parser.end(xml);
  if (!/<\/testsuites?>\s*$/.test(xml.slice(-200))) findings.other('');
  return anyPassed;
}
