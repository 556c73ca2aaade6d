import { promisify } from 'node:util';
import { constants, gunzip, inflateRaw } from 'node:zlib';

export interface Decoded {
  text: string;
  /** Where its encoded form is. */
  start: number;
  end: number;
}

const SHORTEST_WRAPPED = 60;

/** What each stretch of base64 or base64url stands for, if that could be text. Both have a character for each byte. */
export function decodeBase64(text: string): Decoded[] {
  const runs = /[\w+/-]{8,}/g;
  const nextLine = /(?:\r?\n|\\n)[ \t]*([\w+/-]+)/y;
  const decoded: Decoded[] = [];
  for (let run = runs.exec(text); run; run = runs.exec(text)) {
    let [encoded] = run;
    // Most are words. Base64 of this length nearly always has a capital letter after its first.
    if (!/.[A-Z]/.test(encoded)) continue;
    for (let line = encoded; line.length >= SHORTEST_WRAPPED && line.length % 4 === 0; encoded += line) {
      nextLine.lastIndex = runs.lastIndex;
      line = nextLine.exec(text)?.[1] ?? '';
      if (line) runs.lastIndex = nextLine.lastIndex;
    }
    const plain = Buffer.from(encoded, 'base64').toString('latin1').replaceAll('\0', '');
    if (/[ -~]{6}/.test(plain)) decoded.push({ text: plain, start: run.index, end: runs.lastIndex });
  }
  return decoded;
}

const GZIP = Buffer.from([0x1f, 0x8b, 8]);
const ZIP_ENTRY = Buffer.from('PK\x03\x04');
const ZIP_HEADER_BYTES = 30;
const DEFLATED = 8;

/** What a gzip or zip file holds compressed. `too_large` comes last, once `budget.bytes` are used up. */
export async function* unpack(
  bytes: Buffer,
  budget: { bytes: number },
): AsyncGenerator<Buffer | 'too_large'> {
  for (const [expand, packed] of streamsIn(bytes)) {
    try {
      const options = { maxOutputLength: Math.max(1, budget.bytes), finishFlush: constants.Z_SYNC_FLUSH };
      const content = await promisify(expand)(packed, options);
      budget.bytes -= content.length;
      yield content;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ERR_BUFFER_TOO_LARGE') {
        yield 'too_large';
        return;
      }
      // What only looks like a compressed stream has been read as plain bytes.
      if (!code?.startsWith('Z_')) throw error;
    }
  }
}

function* streamsIn(bytes: Buffer): Generator<[typeof gunzip, Buffer]> {
  if (bytes.subarray(0, GZIP.length).equals(GZIP)) yield [gunzip, bytes];
  if (!bytes.subarray(0, ZIP_ENTRY.length).equals(ZIP_ENTRY)) return;
  for (let at = 0; at >= 0 && at + ZIP_HEADER_BYTES < bytes.length; at = bytes.indexOf(ZIP_ENTRY, at + 1)) {
    const data = at + ZIP_HEADER_BYTES + bytes.readUInt16LE(at + 26) + bytes.readUInt16LE(at + 28);
    if (bytes.readUInt16LE(at + 8) === DEFLATED) yield [inflateRaw, bytes.subarray(data)];
  }
}
