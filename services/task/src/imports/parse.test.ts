import { expect, test } from '@jest/globals';
import { parseImport } from './parse';

const file = [
  '{"title": "Café", "key": "a", "priority": 1}',
  '{"title": "B", "after": ["a", "c"]}',
  '{"title": "C", "key": "c"}',
];
const withoutLines = (text) => parseImport(text).map(({ place, ...task }) => task);

test('each line is a task, and keys may be used before they are given', () => {
  expect(parseImport(file.join('\n'))).toMatchObject([
    { place: 'line 1', title: 'Café', key: 'a', priority: 1, after: [] },
    { place: 'line 2', title: 'B', after: ['a', 'c'] },
    { place: 'line 3', title: 'C', key: 'c' },
  ]);
});

test.each([
  ['a byte order mark', `\uFEFF${file.join('\n')}`],
  ['one array', `[${file.join(',')}]`],
  ['an indented array', `\uFEFF\n${JSON.stringify(JSON.parse(`[${file.join(',')}]`), null, 2)}\n`],
  ['a priority in quotes', file.join('\n').replace('"priority": 1', '"priority": "1"')],
  ['no-break spaces between values', file.join('\n').replaceAll(': ', ':\u00a0')],
  ['CRLF', `${file.join('\r\n')}\r\n`],
  ['blank lines and indents', `\n  ${file.join('\n \t\n')}\n\n`],
  [
    'nulls for what is left out',
    file.join('\n').replace('"key": "c"', '"key": "c", "after": null, "priority": null'),
  ],
])('a file with %s reads the same', (_, text) => {
  expect(withoutLines(text)).toEqual(withoutLines(file.join('\n')));
});

test.each([
  ['{"title": "x"', 'line 3: not valid JSON'],
  ['"x"', 'line 3: not an object'],
  ['[]', 'line 3: not an object'],
  ['{"titel": "x"}', 'line 3: no field is called "titel". Did you mean "title"?'],
  ['{"priority": 1}', 'line 3: title must be given'],
  ['{"title": 7}', 'line 3: title must be text'],
  ['{"title": "x", "after": "a"}', 'line 3: after must be a list'],
  ['{"title": "x", "priority": "high"}', 'line 3: priority must be a whole number from 1 to 5'],
  ['{"title": "x", "key": "a"}', 'line 3: the key "a" is used on line 1 already'],
  ['{"title": "x", "key": "b", "after": ["b"]}', 'line 3: after makes a cycle: b after b'],
])('%s is refused with its line', (bad, message) => {
  expect(() => parseImport(`{"title": "ok", "key": "a"}\n\n${bad}`)).toThrow(message);
});

test('a fault in an array is named with its item, and text keeps its own spaces', () => {
  expect(() => parseImport('[{"title": "a"},\n{"titel": "b"}]')).toThrow('item 2: no field is called');
  expect(() => parseImport('[{"title": "a"},]')).toThrow('the array: not valid JSON');
  expect(parseImport('{"title":\u00a0"a\\"\u00a0b"}')).toMatchObject([{ title: 'a"\u00a0b' }]);
});

test('a chain too long for recursion is read, and a cycle through it is found', () => {
  const chain = (last) =>
    Array.from({ length: 20_000 }, (_, n) =>
      JSON.stringify({ title: 't', key: n, after: n < 19_999 ? [n + 1] : last }),
    ).join('\n');

  expect(parseImport(chain([]))).toHaveLength(20_000);
  expect(() => parseImport(chain([19_998]))).toThrow(
    'line 20000: after makes a cycle: 19998 after 19999 after 19998',
  );
  expect(() => parseImport('{"title": "t"}\n'.repeat(100_001))).toThrow('at most 100000 tasks');
});
