import { describe, expect, test } from '@jest/globals';
import { reasonsFor, testEdits } from '../judge.fixture';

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
  testEdits('node --test', 'test/cart.test.js', cart, [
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
    ["describe('cart'", "const it = test.skip;\ndescribe('cart'", 'tests_silenced'],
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
