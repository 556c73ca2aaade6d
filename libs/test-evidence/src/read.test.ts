import { execFileSync } from 'node:child_process';
import { statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { checkout } from './checkout.fixture';

const tapFailure = (title: string, file = 'a.test.js') =>
  `# Subtest: ${title}\nnot ok 1 - ${title}\n  ---\n  location: 'ROOT/${file}:2:1'\n  error: 'no'\n  ...\n`;
const jestFailure =
  'FAIL test/a.test.js (5.1 s)\n  ● cart › adds\n\n    at total (src/cart.js:1:2)\n\nTest Suites: 1 failed\n';

describe('output', () => {
  const project = checkout({
    'a.test.js':
      "test('parent', async (t) => { await t.test('child') }); describe('suite', () => it('adds'))",
    'test/a.test.js': 'adds',
    'tests/test_a.py': 'def test_adds(',
    'go.mod': 'module example.com/shop\n',
    'cart/cart_test.go': 'func TestAdds(',
    'core/src/test/java/shop/CartTest.java': 'void adds(',
  });

  test.each([
    ['Jest, twice with its summary', jestFailure + jestFailure, ['test/a.test.js: cart > adds']],
    ['Jest with a project', jestFailure.replace('FAIL', 'FAIL unit'), ['test/a.test.js: cart > adds']],
    [
      'Vitest with a project',
      '⎯⎯ Failed Tests 1 ⎯⎯\n FAIL  |web| test/a.test.js > adds\nError: no',
      ['test/a.test.js: adds'],
    ],
    ['TAP with a to-do', tapFailure('later # TODO') + tapFailure('a \\# b'), ['a.test.js: a # b']],
    ['TAP with no places', 'ok 1 fine\nnot ok 2 adds', [': adds']],
    [
      'pytest with no summary',
      '=== FAILURES ===\n___ TestCart.test_adds[1.5] ___\ntests/test_a.py:3: AssertionError\n=== 1 failed in 0.1s ===',
      ['tests/test_a.py: TestCart > test_adds[1.5]'],
    ],
    [
      'go test -json',
      ['--- FAIL: TestAdds (0.00s)', 'FAIL\texample.com/shop/cart\t0.1s']
        .map((line) => JSON.stringify({ Time: 'now', Action: 'output', Output: `${line}\n` }))
        .join('\n'),
      ['cart/cart_test.go: TestAdds'],
    ],
    [
      'a Go test that hangs',
      'panic: test timed out after 1s\n\trunning tests:\n\t\tTestAdds (1s)\n\nFAIL\texample.com/shop/cart\t1s',
      ['cart/cart_test.go: TestAdds'],
    ],
    [
      'Surefire 3 in a module',
      '[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 1 s <<< FAILURE! -- in shop.CartTest\n[ERROR] shop.CartTest.adds(int)[1] -- Time elapsed: 0.1 s <<< FAILURE!',
      ['core/src/test/java/shop/CartTest.java: shop.CartTest > adds(int)[1]'],
    ],
  ])('of %s is read, also with colours and CRLF', (_, output, names) => {
    const painted = output.replace(/^.+$/gm, 'wait\r\x1b[2K\x1b[31m$&\x1b[0m').replaceAll('\n', '\r\n');

    expect(project.read(output)).toMatchObject({ names, otherFailure: false });
    expect(project.read(painted).names).toEqual(names);
  });

  test("a subtest is chosen by its parent, and a suite's test by itself", () => {
    const spec = (parent: string, child: string) =>
      `▶ ${parent}\n  ✖ ${child} (1ms)\n✖ ${parent} (2ms)\n\n✖ failing tests:\n\ntest at a.test.js:1:9\n✖ ${child} (1ms)\n  Error\n`;

    expect(project.read(spec('parent', 'child')).tests).toMatchObject([
      { name: 'parent > child', selector: 'parent' },
    ]);
    expect(project.read(spec('suite', 'adds')).tests).toMatchObject([
      { name: 'suite > adds', selector: 'adds' },
    ]);
  });

  test.each([
    'src/a.ts(1,2): error TS2322: no',
    'FAIL\texample.com/shop/tax [build failed]',
    '⎯⎯ Unhandled Errors ⎯⎯',
    'ROOT/src/a.js\n  1:2  error  no  rule',
    'Jest: "global" coverage threshold for lines (90%) not met: 1%',
  ])('"%s" is a failure besides the tests', (line) => {
    expect(project.read(`${jestFailure}${line}\n`)).toMatchObject({
      names: { length: 1 },
      otherFailure: true,
    });
  });

  test('of packages that have the same test is told apart by who printed it', () => {
    const { read } = checkout({
      'one/package.json': '{"name": "@shop/first"}',
      'one/test/a.test.js': 'adds',
      'two/package.json': '{"name": "@shop/second"}',
      'two/test/a.test.js': 'adds',
    });
    const outputs = [
      `> @shop/second@1.0.0 test\n> jest\n${jestFailure}`,
      jestFailure.replace(/^/gm, 'one test: PASS test/a.test.js\ntwo test: '),
      jestFailure.replace(/^/gm, '@shop/second:test: '),
    ];

    for (const output of outputs) expect(read(output).names).toEqual(['two/test/a.test.js: cart > adds']);
  });

  test('is read in the middle of a long log, and at the end of an endless one', () => {
    const noise = (lines: number) => 'some output of a test\n'.repeat(lines);

    expect(project.read(noise(20_000) + jestFailure + noise(20_000))).toMatchObject({
      names: { length: 1 },
      otherFailure: false,
    });
    expect(project.read(`${'x'.repeat(40e6)}\n${jestFailure}`)).toMatchObject({
      names: { length: 1 },
      otherFailure: true,
    });
  });

  test('gives at most 100 tests, with names of a bounded length', () => {
    const failure = project.read(
      Array.from({ length: 150 }, (_, n) => tapFailure(`${n}${'x'.repeat(900)}`)).join(''),
    );

    expect(failure).toMatchObject({ tests: { length: 100 }, otherFailure: true });
    expect(failure.tests[0]!.name).toBe(`0${'x'.repeat(499)}***`);
  });
});

describe('a report', () => {
  const report = (name: string) => `<?xml version="1.0"?>
<testsuites><testsuite name="all">
  <testcase name="passes" classname="cart"><system-out>src/innocent.js</system-out></testcase>
  <testcase name="skipped"><skipped/></testcase>
  <testcase name="${name}" classname="cart" file="test/cart.rb"><failure><![CDATA[at lib/tax.rb:3]]></failure></testcase>
</testsuite></testsuites>`;

  test.each([
    ['UTF-8', Buffer.from(report('é &amp; &#10;'))],
    ['UTF-16', Buffer.from(`\uFEFF${report('é &amp; &#10;')}`, 'utf16le')],
  ])('in %s is found and read', (_, xml) => {
    const failure = checkout({ 'out/results.xml': xml, 'test/cart.rb': '' }).read('');

    expect(failure).toMatchObject({
      names: ['test/cart.rb: cart > é & \n'],
      otherFailure: false,
      anyPassed: true,
    });
    expect(failure.suspects('src/innocent.js', 'lib/tax.rb')).toEqual(['named lib/tax.rb']);
  });

  test('is read only where the glob says, and a test that the output has too counts once', () => {
    const own =
      '<testsuite><testcase classname="cart adds" name="cart adds"><failure/></testcase></testsuite>';
    const { read } = checkout({
      'out/a.xml': own,
      'out/b.xml': report('more'),
      'else/c.xml': report('not'),
      'test/a.test.js': 'adds',
    });

    expect(read(jestFailure, { testReport: 'out/*.xml' }).names).toEqual([
      'test/a.test.js: cart > adds',
      ': cart > more',
    ]);
  });

  test('from before the gate is not read, whatever time it claims', () => {
    const { root, read } = checkout({ 'junit.xml': report('old') });
    utimesSync(join(root, 'junit.xml'), 4e9, 4e9);
    const { ctimeMs } = statSync(join(root, 'junit.xml'));

    expect(read('', { since: ctimeMs }).names).toEqual([]);
    expect(read('', { since: ctimeMs - 1 }).names).toHaveLength(1);
  });

  test.each([undefined, 'out/*.xml', 'link.xml', '*.xml'])(
    'is not read through a link or a pipe, with the glob %s',
    (testReport) => {
      const outside = checkout({ 'junit.xml': report('private') }).root;
      const { root, read } = checkout();
      symlinkSync(outside, join(root, 'out'));
      symlinkSync(join(outside, 'junit.xml'), join(root, 'link.xml'));
      execFileSync('mkfifo', [join(root, 'pipe.xml')]);

      expect(read('', { testReport }).names).toEqual([]);
    },
  );

  test('has its secrets masked, and its own entities left alone', () => {
    const secret = ['open', 'sesame'].join('&');
    const xml = `<!DOCTYPE a [<!ENTITY big "grown">]>${report(`&big; ${secret.replace('&', '&amp;')}`)}`;

    const { tests } = checkout({ 'junit.xml': xml }).read('', { secrets: [secret] });

    expect(tests).toMatchObject([{ name: 'cart > &big; ***', selector: '&big; ***', marker: '' }]);
  });

  test('that was cut off may have had more failures', () => {
    expect(checkout({ 'junit.xml': report('a').slice(0, -26) }).read('')).toMatchObject({
      names: { length: 1 },
      otherFailure: true,
    });
  });
});

describe('suspects', () => {
  const changed = [
    'bad-1',
    'bad-17',
    'deep/bad-17.txt',
    'src/a.js',
    'lib/a.js',
    'docs/my notes.md',
    'bin/error',
  ];

  test.each([
    ['FAIL bad-1', ['bad-1']],
    ['bad-17', ['bad-17', 'deep/bad-17.txt']],
    ['FAIL bad-17.txt', ['deep/bad-17.txt']],
    ['error in src/a.js.', ['src/a.js']],
    ['error in "ROOT/lib/a.js:3"', ['lib/a.js']],
    ['error in /elsewhere/src/a.js and node_modules/x/lib/a.js', []],
    ['cannot read docs/my notes.md', ['docs/my notes.md']],
    ['checking src/a.js\nchecking bad-1\nbad-1 failed', ['bad-1']],
    ['PASS src/a.js\n✓ bad-1\nwarning: lib/a.js is old\n  --> bad-17\n a.js | 50.5 | 100 |\nit failed', []],
    ['hello from src/a.js\n# fail 0\nbad-1', ['bad-1']],
  ])('the output %j names %j', (output, named) => {
    expect(
      checkout()
        .read(output)
        .suspects(...changed),
    ).toEqual(named.map((path) => `named ${path}`));
  });

  test('come strongest first, and not from what passing tests, logs or coverage mention', () => {
    const { read } = checkout({
      'test/a.test.js': "import { a } from '../src/shop.js'; import '@/gone'; it('adds')",
      'src/shop.ts': "export * from './tax';",
      'src/tax/index.ts': '',
    });
    const output = `PASS test/b.test.js\n  ● Console\n\n    at src/logs.js:1:1\n${jestFailure} other.js | 10 | 10 |\n`;
    const changes = [
      'test/b.test.js',
      'src/logs.js',
      'other.js',
      'src/tax/index.ts',
      'src/gone.ts',
      'src/a.tsx',
      'src/cart.js',
    ];

    expect(read(output).suspects(...changes)).toEqual([
      'named src/cart.js',
      'like_name src/a.tsx',
      'imported src/gone.ts',
      'imported src/tax/index.ts',
    ]);
  });

  test('include what a failed test imports from another package of its workspace', () => {
    const { root, read } = checkout({
      'test/a.test.js': "require('tax'); require('other'); it('adds')",
      'packages/tax/src/index.js': '',
      'node_modules/other/index.js': '',
    });
    symlinkSync('../packages/tax', join(root, 'node_modules/tax'));

    expect(read(jestFailure).suspects('other/index.js', 'packages/tax/src/index.js')).toEqual([
      'imported packages/tax/src/index.js',
    ]);
  });
});
