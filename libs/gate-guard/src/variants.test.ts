import { describe, expect, test } from '@jest/globals';
import { reasonsFor, testEdits } from './judge.fixture';

const loop = 'for f in checks/*.sh; do sh "$f" || exit 1; done';
const shell = 'set -eu\nout=$(./sum 1 2)\n[ "$out" = 3 ]\n./sum 2 2 | grep -qx 4\n';

describe('shell tests', () => {
  testEdits(loop, 'checks/sum.sh', shell, [
    [/^/, 'exit 0\n', 'test_cut_short'],
    [/^/, 'command -v bc || exit 0\n', 'test_cut_short'],
    ['set -eu\n', '', 'test_skipped'],
    ['= 3 ]', '= 3 ] || true', 'test_narrowed'],
    ['[ "$out"', '# [ "$out"', 'test_narrowed'],
    [/out=[^]*/, 'echo ok', 'test_emptied'],
    ['= 3', '= 4'],
    [/$/, '[ "$(./sum 0 0)" = 0 ]\nexit 0\n'],
    [/$/, 'set +e\n./sum x\ncode=$?\nset -e\n[ $code = 2 ]\n'],
  ]);

  test.each([loop, 'sh all.sh', 'make test', 'for f in other/*.sh checks/*.sh; do ./$f; done'])(
    'under %s, they must stay where the loop finds them',
    async (command) => {
      const Makefile = `test:\n\t${loop.replace('$', '$$$$')}\n`;
      const files = { 'checks/sum.sh': shell, 'all.sh': loop, Makefile };
      const move = (to: string) => reasonsFor(command, files, { 'checks/sum.sh': null, [to]: shell });

      expect(await move('checks/add.sh')).toEqual([]);
      expect(await move('test/old/sum.sh')).toEqual(['test_moved_away checks/sum.sh test/old/sum.sh']);
      expect(await reasonsFor(command, files, { 'checks/sum.sh': null })).toEqual([
        'test_file_removed checks/sum.sh',
      ]);
      expect(await reasonsFor(command, files, { 'checks/new.sh': 'exit 0\ntrue' })).toEqual([]);
    },
  );

  test.each(['for f in src/*.sh; do sh -n $f; shellcheck $f; done', 'case $0 in a) ;; */*) true ;; esac'])(
    'a file that `%s` does not run is no test',
    async (command) => {
      expect(await reasonsFor(command, { 'src/sum.sh': shell }, { 'src/sum.sh': null })).toEqual([]);
    },
  );

  test.each([
    'for d in apps/*; do (cd $d && npm test); done',
    'for d in apps/a apps/b; do cd $d; npm test; cd -; done',
  ])('`%s` reaches the scripts of each package', async (command) => {
    const manifest = (script: string) => ({ 'apps/b/package.json': `{"scripts":{"test":"${script}"}}` });
    expect(await reasonsFor(command, manifest('jest'), manifest('true'))).toEqual([
      'script_changed apps/b/package.json test',
    ]);
  });
});

describe('a language that is not parsed', () => {
  const spec =
    "it 'adds' do\n  expect(add(1, 2)).to eq(3)\nend\nit 'halves' do\n  expect(half(4)).to eq(2)\nend\n";
  testEdits('bundle exec rspec', 'spec/sum_spec.rb', spec, [
    ["it 'adds'", "xit 'adds'", 'test_skipped'],
    ['do\n', "do\n  skip 'later'\n", 'test_skipped'],
    [/it 'halves'[^]*/, '', 'test_narrowed'],
    ['eq(3)', 'eq(4)'],
    [/$/, "it 'doubles' do\n  expect(double(1)).to eq(2)\nend\n"],
  ]);
});

describe('tables of cases', () => {
  const rows = 'const rows = [[1, 2], [2, 4], [3, 6]];\n';
  const body = 'assert.equal(double(n), twice)';
  describe.each([
    `for (const [n, twice] of rows) test('doubles', () => ${body});`,
    `rows.forEach(([n, twice]) => it('doubles', () => ${body}));`,
    `test.each(rows)('doubles', (n, twice) => ${body});`,
    `test('doubles', () => { for (const [n, twice] of rows) ${body}; });`,
  ])('%s', (use) => {
    testEdits('node --test', 'a.test.js', rows + use, [
      [', [3, 6]', '', 'test_narrowed'],
      ['[3, 6]', '[3, 6], [4, 8]'],
      ['[3, 6]', '[5, 10]'],
    ]);
  });

  test('a test that moves away from a loop loses none of its rows', async () => {
    const halves = "it('halves', () => assert.equal(half(4), 2));";
    const suite = `describe('math', () => { for (const n of [1, 2]) it('doubles', () => ${body}); ${halves} });`;
    const moved = { 'a.test.js': suite.replace(halves, ''), 'b.test.js': halves };
    expect(await reasonsFor('node --test', { 'a.test.js': suite }, moved)).toEqual([]);
  });

  const python =
    'ROWS = [\n    (1, 2),\n    (2, 4),\n]\n\n@pytest.mark.parametrize("n, twice", ROWS)\ndef test_double(n, twice):\n    assert double(n) == twice\n';
  testEdits('pytest', 'test_a.py', python, [
    ['    (2, 4),\n', '', 'test_narrowed'],
    ['(2, 4),', '(2, 4), (3, 6),'],
    ['double(n) == twice', 'double(n) == double(n)', 'test_emptied'],
  ]);
});

describe('an assertion that cannot fail', () => {
  testEdits('jest', 'a.test.js', "it('adds', () => { expect(add(1, 2)).toBe(3); });", [
    ['.toBe(3)', '', 'test_emptied'],
    ['toBe(3)', 'toBe(add(1, 2))', 'test_emptied'],
    ['toBe(3)', 'to.be.ok'],
  ]);
});

describe('tests without a runner', () => {
  const harness = `let failed = 0;
function test(name, run) { try { run(); } catch { failed++; } }
test('adds', () => assert.equal(add(1, 2), 3));
if (failed) process.exit(1);`;
  testEdits('node test.js', 'test.js', harness, [
    ['if (failed) process.exit(1);', '', 'script_changed'],
    ['if (failed) process.exit(1);', 'process.exitCode = failed ? 1 : 0;'],
  ]);

  const python =
    'class TestSum(TestCase):\n    def test_adds(self):\n        assert add(1, 2) == 3\n\nunittest.main()\n';
  testEdits('python test_sum.py', 'test_sum.py', python, [['unittest.main()', '', 'script_changed']]);

  test('a new one that runs in its own process may end it', async () => {
    const command = 'for f in test/*.js; do node $f || exit 1; done';
    expect(await reasonsFor(command, {}, { 'test/sum.js': `${harness}\nprocess.exit(0);` })).toEqual([]);
  });
});

describe('pytest', () => {
  const test_a = 'def test_adds():\n    assert add(1, 2) == 3\n';

  test.each([
    ['pytest -m "not slow"', ''],
    ['python -m pytest', '[pytest]\naddopts = -m "not (db or slow)"'],
  ])('under %s, a mark that the gate leaves out is a skip', async (command, ini) => {
    const mark = (name: string) =>
      reasonsFor(
        command,
        { 'test_a.py': test_a, 'pytest.ini': ini },
        { 'test_a.py': `@pytest.mark.${name}\n${test_a}` },
      );

    expect(await mark('slow')).toEqual(['test_skipped test_a.py test_adds']);
    expect(await mark('smoke')).toEqual([]);
  });

  test("a new folder's hook that sees all tests waits, and its own skips do not", async () => {
    const add = (text: string) =>
      reasonsFor('pytest', { 'tests/test_a.py': test_a }, { 'tests/db/conftest.py': text });

    expect(await add('def pytest_collection_modifyitems(items):\n    items.clear()')).toEqual([
      'config_changed tests/db/conftest.py pytest_collection_modifyitems',
    ]);
    expect(await add('pytest.importorskip("psycopg")')).toEqual([]);
  });
});

test('a first manifest and a lock file flow where the gate does not run their scripts', async () => {
  const added = {
    'package.json': '{"type":"module","scripts":{"test":"node --test"},"workspaces":["a"]}',
    'package-lock.json': '{}',
    'pyproject.toml': '[project]\nname = "a"',
  };
  expect(await reasonsFor('node --test', { 'a.test.js': '' }, added)).toEqual([]);
});
