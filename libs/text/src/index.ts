import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding-lite.js';

const NOT_ASCII = /[^\0-\x7f]+/g;

/**
 * The one way in which users' bytes become text, which is the Encoding Standard's: they are UTF-8, or UTF-16
 * after a byte order mark. The mark is dropped, and whatever is not valid becomes U+FFFD. Nothing is guessed,
 * so `charset` is only for bytes whose sender names one.
 */
export function decode(bytes: Uint8Array, charset?: string): string {
  return legacyHookDecode(bytes, charset);
}

/** As `decode`, a piece at a time. Where `firstInvalidLine` would find a line, it throws what `refuse` makes of that. */
export async function* decodeStream(
  chunks: AsyncIterable<Uint8Array>,
  refuse: (line: number) => Error,
): AsyncGenerator<string> {
  const open = (bytes: Uint8Array, fatal: boolean) =>
    new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal });
  let decoders: Record<'lenient' | 'strict', ReturnType<typeof open>> | undefined;
  let start = new Uint8Array();
  let line = 1;

  function next(bytes: Uint8Array, stream: boolean): string {
    const { lenient, strict } = (decoders ??= { lenient: open(bytes, false), strict: open(bytes, true) });
    const text = lenient.decode(bytes, { stream });
    let invalidAt = text.indexOf('\0');
    try {
      strict.decode(bytes, { stream });
    } catch {
      invalidAt = text.search(/[\0\uFFFD]|$/);
    }
    line += text.slice(0, invalidAt < 0 ? undefined : invalidAt).split('\n').length - 1;
    if (invalidAt >= 0) throw refuse(line);
    return text;
  }

  for await (const chunk of chunks) {
    if (decoders) yield next(chunk, true);
    // A byte order mark may itself be cut in two.
    else if ((start = Buffer.concat([start, chunk])).length > 1) yield next(start, true);
  }
  yield next(decoders ? new Uint8Array() : start, false);
}

/** `text` in the encoding of `original`, and with its byte order mark. A browser runs this too, so it needs no `Buffer`. */
function encodeAs(original: Uint8Array, text: string): Uint8Array {
  const encoding = getBOMEncoding(original);
  const marked = encoding ? `\uFEFF${text}` : text;
  if (!encoding || encoding === 'utf-8') return new TextEncoder().encode(marked);
  const view = new DataView(new ArrayBuffer(marked.length * 2));
  for (let at = 0; at < marked.length; at++)
    view.setUint16(at * 2, marked.charCodeAt(at), encoding === 'utf-16le');
  return new Uint8Array(view.buffer);
}

/** The first line, from 1, with bytes that `decode` cannot read or with a NUL, which UTF-16 without its mark has. */
export function firstInvalidLine(bytes: Uint8Array, text = decode(bytes)): number | undefined {
  if (!text.includes('\0') && !text.includes('\uFFFD')) return undefined;
  // A U+FFFD that the file really has is encoded as it was.
  const again = encodeAs(bytes, text.replaceAll('\0', '?'));
  const at = again.findIndex((byte, index) => byte !== bytes[index]);
  if (at === -1 && again.length === bytes.length) return undefined;
  return decode(bytes.subarray(0, at)).split('\n').length;
}

/**
 * The bytes for an edited form of `decode(original)`, in which all that was not edited is as it was. If
 * `original` has invalid bytes, an edit may change only what is ASCII.
 */
export function encodeEdited(original: Uint8Array, edited: string): Buffer {
  const text = decode(original);
  if (Buffer.compare(encodeAs(original, text), original) === 0)
    return Buffer.from(encodeAs(original, edited));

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
