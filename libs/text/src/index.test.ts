import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { decode, decodeStream, encodeEdited, firstInvalidLine } from '.';

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

async function decodeBytewise(bytes) {
  let text = '';
  const chunks = Readable.from([...bytes].map((byte) => Buffer.of(byte)));
  for await (const piece of decodeStream(chunks, (line) => new Error(`line ${line}`))) text += piece;
  return text;
}

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-8 with a byte order mark', (text) => Buffer.from(`\uFEFF${text}`)],
  ['little-endian UTF-16', utf16],
  ['big-endian UTF-16', (text) => utf16(text).swap16()],
])('%s is read, and written back in the same way', async (_, save) => {
  const text = 'Café 🚀\r\nA real \uFFFD\n';

  expect([decode(save(text)), firstInvalidLine(save(text))]).toEqual([text, undefined]);
  expect(await decodeBytewise(save(text))).toBe(text);
  expect(encodeEdited(save(text), `ü${text}`)).toEqual(save(`ü${text}`));
});

test.each([
  ['Latin-1', Buffer.from('one\ntwo\nCafé\n', 'latin1'), 3],
  ['UTF-16 with no mark', Buffer.from('one\n', 'utf16le'), 1],
  ['a NUL', Buffer.from('one\n\0'), 2],
  ['UTF-8 that is cut short', Buffer.from('one\n\uFFFD').subarray(0, -1), 2],
  ['half of a surrogate pair', utf16('one\n\ud83d\n'), 2],
  ['UTF-16 that is cut short', utf16('one\ntwo').subarray(0, -1), 2],
])('%s is found by its line', async (_, bytes, line) => {
  await expect(decodeBytewise(bytes)).rejects.toThrow(`line ${line}`);
  expect(firstInvalidLine(bytes)).toBe(line);
});

test('an edit of ASCII keeps all the other bytes, whatever they are', () => {
  const filler = fc.uint8Array({ min: 0x70 });
  fc.assert(
    fc.property(fc.constantFrom('a', '\uFEFF'), filler, filler, (start, before, after) => {
      const around = (word) => Buffer.concat([Buffer.from(start), before, Buffer.from(word), after]);

      expect(encodeEdited(around('OLD'), decode(around('OLD')).replace('OLD', 'NEWER'))).toEqual(
        around('NEWER'),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('an edit of what could not be read is refused', () => {
  expect(() => encodeEdited(Buffer.from('Café', 'latin1'), 'Cafe')).toThrow('not valid UTF-8');
});
