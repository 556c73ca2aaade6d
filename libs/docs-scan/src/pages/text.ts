import { decode, firstInvalidLine } from '@steward/text';

export interface Text {
  bytes: Buffer;
  /** Without its byte order mark, and with its own line endings. */
  text: string;
  /** It is in another encoding, so only what is ASCII in it can be relied on. */
  onlyAscii: boolean;
}

export function textOf(bytes: Buffer): Text {
  const text = decode(bytes);
  if (text.includes('\0'))
    throw new Error('it is not text, or is UTF-16 without a byte order mark. Save it as UTF-8');
  return { bytes, text, onlyAscii: firstInvalidLine(bytes, text) !== undefined };
}
