import { expect, test } from '@jest/globals';
import { quoteComments } from './comments';

const header = 'diff --git a/a b/a\n--- a/a\n+++ b/a\n';
const whole = [
  {
    path: 'a',
    oldPath: 'was',
    status: 'renamed',
    patch: `${header}@@ -9,3 +9,3 @@\n x\n--- old\n+new\r\n y\n`,
  },
  { path: 'gone', status: 'deleted', patch: `${header}@@ -1 +0,0 @@\n-last\n` },
  { path: 'image', status: 'added', patch: 'diff --git a/image b/image\nBinary files differ\n' },
];
const recent = [{ path: 'restored', status: 'modified', patch: `${header}@@ -1 +1 @@\n-mine\n+theirs\n` }];
const on = (path: string, line: number, removed = false) =>
  quoteComments([{ path, line, removed, text: 'Why?' }], whole, recent)[0];

test.each([
  ['a', 10, false, { path: 'a', removed: false, quote: ' x\n--- old\n+new' }],
  ['a', 10, true, { path: 'a', removed: true, quote: ' x\n--- old' }],
  ['was', 10, false, { path: 'a', removed: true, quote: ' x\n--- old' }],
  ['gone', 1, false, { removed: true, quote: '-last' }],
  ['restored', 1, false, { removed: false, quote: '-mine\n+theirs' }],
])('a comment on %s:%d quotes the lines that lead up to it', (path, line, removed, expected) => {
  expect(on(path, line, removed)).toMatchObject(expected);
});

test.each([
  ['gon', 1, false, 'path', 'Did you mean "gone"?'],
  ['a', 12, false, 'line', 'It shows lines 9-11.'],
  ['image', 1, false, 'line', 'say it in the reason'],
  ['restored', 1, true, 'line', 'old line 1'],
])('a comment on %s:%d is refused at its field', (path, line, removed, field, words) => {
  expect(() => on(path, line, removed)).toThrow(
    expect.objectContaining({ field: `comments[0].${field}`, message: expect.stringContaining(words) }),
  );
});
