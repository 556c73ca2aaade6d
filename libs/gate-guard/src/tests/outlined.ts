import type { Test, TestFile } from '../model';
import { canFail, withoutMessages } from './checks';
import { codeOf, everyStatement, itemsAt, outline, type Statement, type Syntax } from './outline';

/** How a language writes tests. The patterns see tidied code: see `tidy` and `mask` in outline.ts. */
export interface Dialect extends Syntax {
  /** The test's name, if this is the head of one. */
  testName: (head: string, around: string[]) => string | undefined;
  /** The head of a class or a module, with its name as the first group. */
  suite?: RegExp;
  /** The head of a function or a closure, with its name, if any, as the first group. */
  function: RegExp;
  /** The head of a function that runs before each test. */
  setup?: RegExp;
  assertion: RegExp;
  /** A statement that may fail the test, though that need not be its purpose. */
  failure?: RegExp;
  /** The head of a block whose failures the next block may swallow, and the head of that one. */
  catches?: [attempt: RegExp, handler: RegExp];
  /** In the head of a test or a suite. It has the flag `g`. */
  skipMark?: RegExp;
  /** A statement that skips the test, or all in its suite or file. */
  skipCall?: RegExp;
  /** Skips that no pattern can state, from a test's head and the heads around it. */
  otherSkips?: (head: string, around: string[]) => string[];
  /** Ends at the bracket that opens a list of cases in a test's head. It has the flag `g`. */
  caseList?: RegExp;
  /** The head of a block whose blocks are cases. */
  caseTable?: RegExp;
  /** A statement that brings in another file's tests, whose name is the first group. */
  link?: (statement: string, path: string) => string | undefined;
  silencers?: (statements: Statement[]) => string[];
  /** A later test of the same name replaces an earlier one. */
  shadows?: boolean;
}

const RETURN = /^(if\(.*\) ?)?return( ?(None|Ok\(\(\)\)))?$/;
const NEVER = /^(if|while)[ (](false|False|0)(\)?$|&&| and )/;
const ENDS_PROCESS = /^((os|sys|System|(std::)?process)(\.|::))_?[eE]xit\(0?\)$/;

export function readOutlined(
  dialect: Dialect,
  text: string,
  path: string,
  fileSkips: string[] = [],
): TestFile | undefined {
  const top = outline(text, dialect);
  if (!top) return undefined;
  const tests: Test[] = [];
  const marksIn = (head: string) => (dialect.skipMark ? (head.match(dialect.skipMark) ?? []) : []);

  const functions = new Map<string, Statement[]>();
  for (const { text: head, block } of everyStatement(top)) {
    const name = block && dialect.function.exec(head)?.[1];
    if (name && !dialect.testName(head, [])) functions.set(name, everyStatement(block));
  }
  const callerOf = (pattern: RegExp | undefined) => {
    const names = new Set(
      [...functions].flatMap(([name, body]) => (body.some((it) => pattern?.test(it.text)) ? name : [])),
    );
    return (code: string) =>
      (pattern?.test(code) ?? false) ||
      (names.size > 0 && (code.match(/\w+(?=\()/g) ?? []).some((name) => names.has(name)));
  };
  const [asserts, skips] = [callerOf(dialect.assertion), callerOf(dialect.skipCall)];

  /** The skips that a suite's or a file's own statements put on all its tests. */
  function sharedSkips(statements: Statement[], condition = ''): string[] {
    return statements.flatMap(({ text: code, block }) => {
      if (!block) return dialect.skipCall?.test(code) ? condition + code : [];
      const isApart = dialect.function.test(code) || dialect.suite?.test(code) || dialect.testName(code, []);
      return isApart && !dialect.setup?.test(code)
        ? []
        : sharedSkips(block, /^if\b/.test(code) ? code : condition);
    });
  }

  function addTest(
    name: string,
    { text: head, block }: Statement,
    around: string[],
    suite: string,
    inherited: string[],
  ): void {
    const body = block ?? [{ text: head.replace(/^.*?\)=/, '') }];
    const test: Test = {
      name,
      suite,
      body: body.map(codeOf).join(';'),
      checks: [],
      calls: [],
      cases: [...(dialect.caseList ? head.matchAll(dialect.caseList) : [])].flatMap((list) =>
        itemsAt(head, list.index + list[0].length - 1),
      ),
      skips: [...inherited, ...marksIn(head), ...(dialect.otherSkips?.(head, around) ?? [])].map(
        withoutMessages,
      ),
      exits: 0,
    };
    let returns = 0;
    const note = (list: string[], code: string) => {
      list.push(code);
      test.exits = returns;
    };
    function read(statements: Statement[], condition: string, isOwn: boolean): void {
      const checksBefore = test.checks.length;
      for (const [index, statement] of statements.entries()) {
        const { text: code, block: inner } = statement;
        const subtest = inner && dialect.testName(code, [...around, head]);
        if (subtest) addTest(subtest, statement, [...around, head], `${suite} ${name}`, test.skips);
        if (subtest) note(test.calls, '');
        else if (NEVER.test(code) || swallows(statement, statements[index + 1])) continue;
        else if (skips(code)) test.skips.push(withoutMessages(condition + code));
        else if (ENDS_PROCESS.test(code) && isOwn) returns++;
        // A return after a failure, as in `if err != nil { t.Error(err); return }`, hides nothing.
        else if (RETURN.test(code))
          returns += isOwn && (!condition || test.checks.length === checksBefore) ? 1 : 0;
        else if (dialect.assertion.test(code)) {
          if (canFail(code)) note(test.checks, condition + code);
        } else if (asserts(code)) note(test.calls, code);
        else if (dialect.failure?.test(code)) note(test.calls, '');
        if (!inner || subtest) continue;
        if (dialect.caseTable?.test(code) && inner.some((row) => row.block))
          test.cases.push(...inner.filter((row) => row.block).map(codeOf));
        else read(inner, /^if\b/.test(code) ? `${code}:` : condition, isOwn && !dialect.function.test(code));
      }
    }
    read(body, '', true);
    tests.push(test);
  }

  function swallows(attempt: Statement, next: Statement | undefined): boolean {
    const [head, handler] = dialect.catches ?? [];
    if (!next?.block || !head?.test(attempt.text) || !handler?.test(next.text)) return false;
    return next.block.every(({ text: code }) =>
      /^(pass|return|continue)$|^\.\.\.$|^[\w.]*(print|log|warn)/i.test(code),
    );
  }

  function readSuite(statements: Statement[], around: string[], suite: string, outer: string[]): void {
    const inherited = [...outer, ...sharedSkips(statements)];
    const names = statements.map(({ text: head }) => dialect.testName(head, around));
    for (const [index, statement] of statements.entries()) {
      const { text: head, block } = statement;
      const name = names[index];
      const link = block ? undefined : dialect.link?.(head, path);
      if (name) {
        if (!dialect.shadows || !names.includes(name, index + 1))
          addTest(name, statement, around, suite, inherited);
      } else if (link) {
        tests.push({
          name: link,
          suite,
          body: `mod ${link}`,
          checks: [],
          calls: [],
          cases: [],
          skips: marksIn(head),
          exits: 0,
          isLink: true,
        });
      } else if (block && !NEVER.test(head) && !dialect.function.test(head)) {
        const inner = `${suite} ${dialect.suite?.exec(head)?.[1] ?? ''}`.trim();
        readSuite(block, [...around, head], inner, [
          ...inherited,
          ...marksIn(head),
          ...(/^if\b/.test(head) ? [head] : []),
        ]);
      }
    }
  }

  readSuite(top, [], '', fileSkips);
  const exits = top.flatMap(({ text: code }) => (ENDS_PROCESS.test(code) ? code : []));
  const helpers = new Map(
    [...functions].map(([name, body]) => [
      name,
      body.some((it) => asserts(it.text) || (dialect.failure?.test(it.text) ?? false)),
    ]),
  );
  return { tests, helpers, silencers: [...exits, ...(dialect.silencers?.(top) ?? [])] };
}

/** A program that the gate runs by name is one test. */
export function asOneTest(dialect: Dialect, text: string, name: string): Test | undefined {
  const top = outline(text, dialect);
  if (!top) return undefined;
  const codes = everyStatement(top).map((it) => it.text);
  const checks = codes.filter((code) => dialect.assertion.test(code) && canFail(code));
  return { name, suite: '', body: codes.join(';'), checks, calls: [], cases: [], skips: [], exits: 0 };
}
