import { describe, expect, test } from '@jest/globals';
import { reasonsFor, testEdits } from '../judge.fixture';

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
  testEdits('pytest', 'tests/test_cart.py', text, [
    ['def test_adds', 'def check_adds', 'test_removed'],
    [/$/, 'def test_adds(): pass\n', 'test_emptied'],
    ['def test_adds', 'slow = pytest.mark.skip(reason="slow")\n@slow\ndef test_adds', 'test_skipped'],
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
  testEdits('go test ./...', 'cart_test.go', text, [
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
  testEdits('cargo test', 'src/lib.rs', text, [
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
  testEdits('mvn test', 'src/test/java/CartTest.java', java, [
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
  testEdits(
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
