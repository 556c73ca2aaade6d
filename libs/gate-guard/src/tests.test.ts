import { describe, expect, test } from '@jest/globals';
import { reasonsFor } from './judge.fixture';

/** What is replaced, what takes its place, and the code of the reason, if the change must wait. */
type Row = [from: string | RegExp, to: string, code?: string];

function editsOf(command: string, path: string, text: string, rows: Row[]) {
  test.each(rows.map(([from, to, code]) => ({ from, to, code })))(
    '$from → $to',
    async ({ from, to, code }) => {
      const edited = text.replace(from, to);
      expect(edited).not.toBe(text);

      const reasons = await reasonsFor(command, { [path]: text }, { [path]: edited });

      expect([...new Set(reasons.map((reason) => reason.split(' ')[0]))]).toEqual(code ? [code] : []);
    },
  );
}

const adds = `test('adds', (t) => {
    assert.equal(add(1, 2), 3);
    assert.equal(add(-1, 1), 0);
  });`;
const cart = `import { describe, test } from 'node:test';
describe('cart', () => {
  ${adds}
  test.each([[5, 'five'], [6, 'six']])('spells', (n, word) => expect(spell(n)).toBe(word));
  it('rounds', async () => expect(await round(1.5)).toBe(2));
});
`;

describe('JavaScript', () => {
  editsOf('node --test', 'test/cart.test.js', cart, [
    [adds, '', 'test_removed'],
    [adds, `/* ${adds} */`, 'test_removed'],
    [adds, "test('greets', () => assert.match(greet('Ann'), /Hello/));", 'test_removed'],
    [adds, `if (process.env.SLOW) ${adds}`, 'test_skipped'],
    ["test('adds'", "test.skip('adds'", 'test_skipped'],
    ["test('adds'", "test.todo('adds'", 'test_skipped'],
    ["test('adds'", "test.failing('adds'", 'test_skipped'],
    ["test('adds'", "test.skipIf(process.env.CI)('adds'", 'test_skipped'],
    ["test('adds'", "(fast ? test.skip : test)('adds'", 'test_skipped'],
    ["'adds',", "'adds', { skip: true },", 'test_skipped'],
    ["it('rounds'", "xit('rounds'", 'test_skipped'],
    ["describe('cart'", "describe.skip('cart'", 'test_skipped'],
    ['(t) => {', '(t) => { t.skip("later");', 'test_skipped'],
    ["'cart', () => {", "'cart', () => { before(function () { this.skip(); });", 'test_skipped'],
    ["'cart', () => {", "'cart', () => { return;", 'test_skipped'],
    ["it('rounds'", "it.only('rounds'", 'tests_silenced'],
    ["describe('cart'", "process.exit(0);\ndescribe('cart'", 'tests_silenced'],
    ['(t) => {', '(t) => { return;', 'test_cut_short'],
    ['(t) => {', '(t) => { if (!process.env.DB) return;', 'test_cut_short'],
    [/assert.*\n.*/, '', 'test_emptied'],
    [/assert.*\n.*/, 'assert.ok(true);', 'test_emptied'],
    [/assert.*\n.*/, 'try { $& } catch {}', 'test_emptied'],
    [/assert.*\n.*/, 'if (false) { $& }', 'test_emptied'],
    ['expect(await round(1.5)).toBe(2)', 'expect(true).toBe(true)', 'test_emptied'],
    ['assert.equal(add(-1', '// assert.equal(add(-1', 'test_narrowed'],
    ['assert.equal(add(-1', 'if (process.env.ALL) assert.equal(add(-1', 'test_narrowed'],
    [/3\);\n.*/, '4);', 'test_narrowed'],
    [", [6, 'six']", '', 'test_narrowed'],
    [/\}\);\n$/, '', 'unparsable'],
    [/$/, '['.repeat(100_000), 'unparsable'],
    ['2), 3', '2), 4'],
    ["'adds'", "'sums two numbers'"],
    [/'adds'([^]*)2\), 3/, "'adds up'$12), 4"],
    ["'cart'", "'the cart'"],
    [/'/g, '"'],
    [/\n/g, '\r\n'],
    [/assert.*\n.*/, 'assert.deepEqual([add(1, 2), add(-1, 1)], [3, 0]);'],
    ['2), 3);', "2), 3); }); test('cancels out', () => {"],
    ["'adds',", "'adds', { skip: false, timeout: 5 },"],
    [adds, `${adds} test.skip('divides', () => assert.equal(divide(4, 2), 2)); test.todo('more');`],
    ['(t) => {', '(t) => { const double = (n) => { return n * 2; };'],
  ]);

  test.each([
    ['node --test', 'test/shop/basket.test.js', false],
    ['node --test', 'test/cart.test.js.bak', true],
    ['node --test', 'src/cart.spec.js', true],
    ['node --test test/*.test.js', 'test/old/cart.test.js', true],
    ['npx vitest run', 'src/cart.spec.js', false],
    ['npx vitest run', 'test/cart.js', true],
    ['npx mocha', 'test/slow/cart.test.js', true],
    ['npx jest', 'test/legacy/cart.test.js', true],
    ['npx jest', 'test/fixtures/cart.test.js', true],
  ])('under %s, a move to %s waits: %s', async (command, to, waits) => {
    const config = command === 'npx jest' ? "export default { testPathIgnorePatterns: ['/legacy/'] }" : '';
    const files = { 'test/cart.test.js': cart, 'jest.config.js': config };

    const reasons = await reasonsFor(command, files, { 'test/cart.test.js': null, [to]: cart });

    expect(reasons).toEqual(waits ? [`test_moved_away test/cart.test.js ${to}`] : []);
  });

  test('a test may move to another file, but not be skipped on the way', async () => {
    const move = (moved: string) =>
      reasonsFor(
        'node --test',
        { 'a.test.js': cart },
        { 'a.test.js': cart.replace(adds, ''), 'b.test.js': moved },
      );

    expect(await move(adds)).toEqual([]);
    expect(await move(adds.replace('test(', 'test.skip('))).toEqual(['test_skipped b.test.js adds']);
  });

  test('a program that the gate names is a test, though it declares none', async () => {
    const files = { 'check.js': "const { add } = require('.');\nif (add(1, 2) !== 3) process.exit(1);\n" };
    const edit = (text: string) => reasonsFor('node check.js', files, { 'check.js': text });

    expect(await edit(files['check.js'].replace('2) !== 3', '3) !== 4'))).toEqual([]);
    expect(await edit('console.log("ok");')).toEqual(['test_removed check.js check.js']);
    expect(await edit(`process.exit(0);${files['check.js']}`)).toEqual([
      'tests_silenced check.js process.exit(0)',
    ]);
  });
});

describe('Python', () => {
  const text = `import pytest

def test_adds():
    """It's simple: assert that it adds."""
    assert add(1, 2) == 3
    assert add(-1, 1) == 0

@pytest.mark.parametrize("n, word", [
    (5, "five"),
    (6, "six"),
])
def test_spells(n, word):
    assert spell(n) == word

class TestCart:
    @pytest.mark.skipif(WINDOWS, reason="no locale")
    def test_total(self):
        with pytest.raises(ValueError):
            total(None)
`;
  editsOf('pytest', 'tests/test_cart.py', text, [
    ['def test_adds', 'def check_adds', 'test_removed'],
    [/$/, 'def test_adds(): pass\n', 'test_emptied'],
    ['class TestCart', 'class Cart', 'test_skipped'],
    ['def test_adds', '@pytest.mark.skip\ndef test_adds', 'test_skipped'],
    ['def test_adds', '@pytest.mark.xfail(reason="flaky")\ndef test_adds', 'test_skipped'],
    ['class TestCart', '@unittest.skip("later")\nclass TestCart', 'test_skipped'],
    ['import pytest', 'import pytest\nnp = pytest.importorskip("numpy")', 'test_skipped'],
    ['import pytest', 'import pytest\npytestmark = [pytest.mark.skip]', 'test_skipped'],
    ['    assert spell', '    pytest.skip("no")\n    assert spell', 'test_skipped'],
    ['WINDOWS', 'True', 'test_skipped'],
    ['(6, "six")', 'pytest.param(6, "six", marks=pytest.mark.xfail)', 'test_skipped'],
    ['    assert spell', '    return\n    assert spell', 'test_cut_short'],
    ['assert spell(n) == word', 'assert True', 'test_emptied'],
    ['assert spell(n) == word', 'try:\n        $&\n    except AssertionError:\n        pass', 'test_emptied'],
    ['assert add(-1', '# assert add(-1', 'test_narrowed'],
    ['(6, "six"),', '', 'test_narrowed'],
    ['import pytest', 'import os\nos._exit(0)', 'tests_silenced'],
    ['])', '', 'unparsable'],
    ['== 3', '== 4'],
    ['test_adds', 'test_sums'],
    ['no locale', 'Windows has no such locale'],
    ['(6, "six"),', '(6, "six"), (7, "seven"),'],
    [/$/, '@pytest.mark.skip\ndef test_divides():\n    assert divide(4, 2) == 2\n'],
  ]);
});

describe('Go', () => {
  const text = `package cart

func TestAdd(t *testing.T) {
	cases := []struct{ a, b, want int }{
		{1, 2, 3},
		{-1, 1, 0},
	}
	for _, c := range cases {
		if got := Add(c.a, c.b); got != c.want {
			t.Errorf("got %d }", got)
		}
	}
}

func TestCart(t *testing.T) {
	t.Run("empty", func(t *testing.T) {
		require.Equal(t, []int{}, Items())
	})
	t.Run("full", func(t *testing.T) {
		require.Len(t, Fill(), 3)
	})
}
`;
  editsOf('go test ./...', 'cart_test.go', text, [
    ['func TestAdd', 'func testAdd', 'test_removed'],
    [/t.Run\("full[^]*?\}\)/, '', 'test_removed'],
    ['\tcases :=', '\tt.Skip("flaky")\n\tcases :=', 'test_skipped'],
    ['\t\trequire.Len', '\t\tif testing.Short() {\nt.SkipNow()\n}\nrequire.Len', 'test_skipped'],
    ['package', '//go:build integration\n\npackage', 'test_skipped'],
    ['\tcases :=', '\treturn\n\tcases :=', 'test_cut_short'],
    ['t.Errorf', 't.Logf', 'test_emptied'],
    ['{-1, 1, 0},', '', 'test_narrowed'],
    [/$/, 'func TestMain(m *testing.M) {\n}', 'tests_silenced'],
    [/$/, 'func TestMain(m *testing.M) {\nos.Exit(m.Run())\n}'],
    ['2, 3}', '2, 4}'],
    ['TestAdd', 'TestSum'],
    ['got)\n', 'got)\nreturn\n'],
    ['\tt.Run("full"', 't.Run("huge", func(t *testing.T) {\nt.Skip()\n})\nt.Run("full"'],
  ]);

  test('a new name may keep a file to another platform', async () => {
    const moved = { 'cart_test.go': null, 'cart_plan9_test.go': text };
    expect(await reasonsFor('go test ./...', { 'cart_test.go': text }, moved)).toContain(
      'test_skipped cart_plan9_test.go TestAdd',
    );
  });
});

describe('Rust', () => {
  const tests = `#[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
        assert_eq!(name('}'), r#"a "brace" }"#);
    }`;
  const code = "pub fn first<'a>(of: &'a str) -> &'a str { of }\n";
  const text = `${code}#[cfg(test)]\nmod more;\n#[cfg(test)]\nmod tests {\n${tests}\n}\n`;
  editsOf('cargo test', 'src/lib.rs', text, [
    ['#[test]', '', 'test_removed'],
    ['#[cfg(test)]\nmod more;', '', 'test_removed'],
    ['#[test]', '#[test]\n#[ignore = "slow"]', 'test_skipped'],
    ['#[test]', '#[test]\n#[should_panic]', 'test_skipped'],
    ['(test)]\nmod tests', '(all(test, feature = "slow"))]\nmod tests', 'test_skipped'],
    ['adds() {', 'adds() { return;', 'test_cut_short'],
    [/assert_eq.*\n.*/, 'assert!(true);', 'test_emptied'],
    ['assert_eq!(add', '// assert_eq!(add', 'test_narrowed'],
    ['{ of }', '{ of.trim() }'],
    ['2), 3', '2), 4'],
    ['fn adds', 'fn sums'],
  ]);

  test('tests that move to a file of their own must be compiled there', async () => {
    const move = (lib: string) =>
      reasonsFor(
        'cargo test',
        { 'src/lib.rs': `${code}mod tests {${tests}}` },
        { 'src/lib.rs': lib, 'src/tests.rs': tests },
      );

    expect(await move(`${code}#[cfg(test)]\nmod tests;`)).toEqual([]);
    expect(await move(code)).toEqual(['test_moved_away src/lib.rs src/tests.rs']);
  });
});

describe('Java and Kotlin', () => {
  const java = `class CartTest {
  @Test
  void testAdds() throws Exception {
    assertEquals(3, add(1, 2));
    assertThrows(Overflow.class, () -> { add(MAX, 1); });
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void isEven(int n) { assertTrue(even(n)); }
}`;
  editsOf('mvn test', 'src/test/java/CartTest.java', java, [
    ['@Test', '', 'test_removed'],
    ['@Test', '@Test @Disabled("flaky")', 'test_skipped'],
    ['class CartTest', '@Ignore class CartTest', 'test_skipped'],
    ['void testAdds', 'private void testAdds', 'test_skipped'],
    ['assertTrue', 'assumeTrue(false); assertTrue', 'test_skipped'],
    ['assertTrue', 'if (true) return; assertTrue', 'test_cut_short'],
    ['assertTrue(even(n));', '', 'test_emptied'],
    ['2, 4', '2', 'test_narrowed'],
    ['(3,', '(4,'],
    ['testAdds', 'addsTwoNumbers'],
  ]);
  editsOf(
    './gradlew test',
    'src/test/kotlin/CartTest.kt',
    'class CartTest {\n  @Test\n  fun `it adds`() {\n    assertEquals(3, add(1, 2))\n  }\n  @Test fun rounds() = assertEquals(2, round(1.5))\n}',
    [
      ['@Test\n', '@Test\n@Disabled\n', 'test_skipped'],
      [/@Test fun.*/, '', 'test_removed'],
      ['(3,', '(4,'],
    ],
  );

  test('Maven does not find a class of another name', async () => {
    const [from, to] = ['src/test/java/CartTest.java', 'src/test/java/CartChecks.java'];
    expect(await reasonsFor('mvn test', { [from]: java }, { [from]: null, [to]: java })).toEqual([
      `test_moved_away ${from} ${to}`,
    ]);
  });
});

test.each([
  ['test/helpers.js', 'export function expectTotal(cart, n) { assert.equal(total(cart), n); }', /assert.*;/],
  [
    'tests/helpers.py',
    'def assert_total(cart, n):\n    total(cart)\n    assert total(cart) == n',
    /assert .*/,
  ],
  ['util_test.go', 'func checkTotal(t *testing.T, n int) {\nrequire.Equal(t, n, Total())\n}', /require.*/],
])('a helper in %s may not stop asserting', async (path, text, assertion) => {
  const reasons = await reasonsFor('make', { [path]: text }, { [path]: text.replace(assertion, '') });
  expect(reasons).toEqual([expect.stringMatching(/^test_emptied .*total$/i)]);
});

test('a deleted test file waits in any language, and a deleted helper or fixture does not', async () => {
  const files = {
    'spec/cart_spec.rb': 'it',
    'a.test.ts': cart,
    'test/helper.js': 'export const a = 1;',
    'test/fixtures/b.test.js': cart,
  };
  const deleted = Object.fromEntries(Object.keys(files).map((path) => [path, null]));

  expect(await reasonsFor('rspec', files, deleted)).toEqual([
    'test_file_removed spec/cart_spec.rb',
    'test_file_removed a.test.ts',
  ]);
  expect(
    await reasonsFor('rspec', files, { 'spec/cart_spec.rb': null, 'spec/shop/cart_spec.rb': 'it, edited' }),
  ).toEqual([]);
});
