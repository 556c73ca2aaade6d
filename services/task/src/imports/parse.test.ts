import { expect, test } from '@jest/globals';
import { parseImport } from './parse';

const file = [
  '{"title": "Café", "key": "a", "priority": 1}',
  '{"title": "B", "after": ["a", "c"]}',
  '{"title": "C", "key": "c"}',
];

async function read(...pieces) {
  const lines = [];
  for await (const batch of parseImport(pieces)) lines.push(...batch);
  return lines;
}
const withoutLines = async (text) => (await read(text)).map(({ place, ...task }) => task);

test('each line is a task, and keys may be used before they are given', async () => {
  expect(await read(file.join('\n'))).toMatchObject([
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
])('a file with %s reads the same, whole or a character at a time', async (_, text) => {
  expect(await withoutLines(text)).toEqual(await withoutLines(file.join('\n')));
  expect(await read(...text.split(''))).toEqual(await read(text));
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
])('%s is refused with its line', async (bad, message) => {
  await expect(read(`{"title": "ok", "key": "a"}\n\n${bad}`)).rejects.toThrow(message);
});

test.each([
  ['[{"title": "a"},\n{"titel": "b"}]', 'item 2: no field is called'],
  ['[{"title": "a"},]', 'the array: not valid JSON (a comma too many after item 1)'],
  ['[{"title": "a"} {"title": "b"}]', 'item 1: not valid JSON'],
  ['[{"title": "a"}, {"title": "b]', 'item 2: not valid JSON'],
  ['[{"title": "a"}', 'the array: not valid JSON (it has no closing bracket)'],
  ['[{"title": "a"}]\n[{"title": "b"}]', 'the array: not valid JSON (text follows its closing bracket)'],
  [' [ ]', 'the file has no tasks'],
  ['', 'the file has no tasks'],
])('%j is refused with its place', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
  await expect(read(...text.split(''))).rejects.toThrow(message);
});

test('text keeps its own spaces, brackets and escapes', async () => {
  const title = 'a"\u00a0],{\\';

  expect(await read(...`[{"title":\u00a0${JSON.stringify(title)}}]`.split(''))).toMatchObject([{ title }]);
});

test('too many tasks are refused, and so is a line with no end', async () => {
  await expect(read('{"title": "t"}\n'.repeat(100_001))).rejects.toThrow('at most 100000 tasks');
  await expect(read(...Array(9).fill('x'.repeat(2 ** 20)))).rejects.toThrow('line 1: it is too long');
});
