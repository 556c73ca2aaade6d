import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

const NOT_ASCII = /[^\0-\x7f]+/g;

/**
 * The one way in which users' bytes become text, which is the Encoding Standard's: they are UTF-8, or UTF-16
 * after a byte order mark. The mark is dropped, and whatever is not valid becomes U+FFFD. Nothing is guessed,
 * so `charset` is only for bytes whose sender names one.
 */
export function decode(bytes: Uint8Array, charset?: string): string {
  return legacyHookDecode(bytes, charset);
}

/** `text` in the encoding of `original`, and with its byte order mark. */
function encodeAs(original: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(original);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(`\uFEFF${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** The first line, from 1, with bytes that `decode` cannot read or with a NUL, which UTF-16 without its mark has. */
export function firstInvalidLine(bytes: Uint8Array, text = decode(bytes)): number | undefined {
  if (!text.includes('\0') && !text.includes('\uFFFD')) return undefined;
  // A U+FFFD that the file really has is encoded as it was.
  const again = encodeAs(bytes, text.replaceAll('\0', '?'));
  if (again.equals(bytes)) return undefined;
  const at = again.findIndex((byte, index) => byte !== bytes[index]);
  return decode(bytes.subarray(0, at)).split('\n').length;
}

/**
 * The bytes for an edited form of `decode(original)`, in which all that was not edited is as it was. If
 * `original` has invalid bytes, an edit may change only what is ASCII.
 */
export function encodeEdited(original: Uint8Array, edited: string): Buffer {
  const text = decode(original);
  if (encodeAs(original, text).equals(original)) return encodeAs(original, edited);

  const encoding = getBOMEncoding(original) ?? 'utf-8';
  if (encoding !== 'utf-8' || String(text.match(NOT_ASCII)) !== String(edited.match(NOT_ASCII)))
    throw new Error('the edit would change bytes that are not valid UTF-8');
  // Decoding keeps every ASCII byte, so the stretches between those pair up with the text's.
  const mark = encodeAs(original, '');
  const stretches = Buffer.from(original).toString('latin1', mark.length).match(NOT_ASCII) ?? [];
  let next = 0;
  const restored = edited.replace(NOT_ASCII, () => stretches[next++] ?? '');
  return Buffer.concat([mark, Buffer.from(restored, 'latin1')]);
}
