import { expect, test } from '@jest/globals';
import { decodeText } from './files';

const text = '{"title": "Café 🚀"}\r\n';
const utf16 = (content) => Buffer.from(`\uFEFF${content}`, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(text)],
  ['UTF-8 with a byte order mark', Buffer.from(`\uFEFF${text}`)],
  ['UTF-16, little-endian', utf16(text)],
  ['UTF-16, big-endian', utf16(text).swap16()],
])('%s is decoded', (_, bytes) => {
  expect(decodeText(bytes, 'a.jsonl')).toBe(text);
});

test.each([
  ['Latin-1', Buffer.from('one\ntwo\nCafé\n', 'latin1'), 'line 3 of a.jsonl is not valid UTF-8 or UTF-16'],
  ['UTF-16 with no mark', Buffer.from('one\n', 'utf16le'), 'line 1 of a.jsonl is not valid UTF-8 or UTF-16'],
  ['half of a surrogate pair', utf16('one\n\ud83d\n'), 'line 2 of a.jsonl is not valid UTF-8 or UTF-16'],
  [
    'UTF-16 that is cut short',
    utf16('one\ntwo').subarray(0, -1),
    'line 2 of a.jsonl is not valid UTF-8 or UTF-16',
  ],
])('%s is refused by its line', (_, bytes, message) => {
  expect(() => decodeText(bytes, 'a.jsonl')).toThrow(message);
});
