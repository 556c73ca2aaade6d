import { expect, test } from '@jest/globals';
import { parseComment } from './comments';

const paths = new Set(['a.ts', 'log:10:30.txt']);

test.each([
  ['a.ts:3:See b.ts:4: and 10:30:00', { path: 'a.ts', line: 3, text: 'See b.ts:4: and 10:30:00' }],
  ['log:10:30.txt:2:3:4', { path: 'log:10:30.txt', line: 2, text: '3:4' }],
  ['./a.ts:-7: Keep\nthis', { path: 'a.ts', line: 7, removed: true, text: 'Keep\nthis' }],
  ['other:1:x:2:y', { path: 'other', line: 1, removed: false, text: 'x:2:y' }],
])('%j is split after a path of the change', (typed, comment) => {
  expect(parseComment(typed, paths)).toMatchObject(comment);
});

test.each(['a.ts', 'a.ts:3', 'a.ts:three:x', ':3:x'])('%j is refused', (typed) => {
  expect(() => parseComment(typed, paths)).toThrow('<path>:<line>:<text>');
});

test.each([
  ['a.ts:0:x', 'names no line'],
  ['a.ts:99999999999:x', 'names no line'],
  ['a.ts:3: ', 'has no text'],
])('the error for %j quotes it, and names the part at fault', (typed, problem) => {
  expect(() => parseComment(typed, paths)).toThrow(`"${typed}" ${problem}`);
});
