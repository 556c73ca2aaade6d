import { InvalidInputError } from '@steward/api';
import { FLUSH, LENGTH_BYTES } from '@steward/git';

const MOST_COMMAND_BYTES = 1024 * 1024;

/** Reads the packets before the first flush, and gives what had already arrived after it. */
export async function readPackets(body: AsyncIterator<Buffer>): Promise<{ lines: string[]; rest: Buffer }> {
  let bytes = Buffer.alloc(0);
  async function need(length: number): Promise<void> {
    if (length > MOST_COMMAND_BYTES) throw new InvalidInputError('the push names too many refs');
    while (bytes.length < length) {
      const chunk = await body.next();
      if (chunk.done) throw new InvalidInputError('the push ends too early');
      bytes = Buffer.concat([bytes, chunk.value]);
    }
  }

  const lines: string[] = [];
  for (let at = 0; ;) {
    await need(at + LENGTH_BYTES);
    const header = bytes.toString('latin1', at, at + LENGTH_BYTES);
    if (header === FLUSH) return { lines, rest: bytes.subarray(at + LENGTH_BYTES) };
    const length = /^[0-9a-f]{4}$/.test(header) ? parseInt(header, 16) : 0;
    if (length < LENGTH_BYTES) throw new InvalidInputError("the request is not in git's protocol");
    await need(at + length);
    lines.push(bytes.toString('utf8', at + LENGTH_BYTES, at + length).replace(/\n$/, ''));
    at += length;
  }
}
