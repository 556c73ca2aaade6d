import { createReadStream } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { limits } from '@steward/api';
import { InvalidInputError } from '@steward/sdk';
import { decode, firstInvalidLine } from '@steward/text';

/** Reads a file, or standard input for `-`, and gives up as soon as it is too large to send. */
export async function readBytes(path: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (path === '-'
      ? process.stdin
      : createReadStream(path)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limits.messageBytes)
        throw new Error(`it is over the limit of ${limits.messageBytes / 2 ** 20} MiB`);
    }
  } catch (cause) {
    const { errno = 0, message } = cause as NodeJS.ErrnoException;
    const reason = getSystemErrorMap().get(errno)?.[1] ?? message;
    throw new InvalidInputError(`cannot read ${nameOf(path)}: ${reason}`, { cause });
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string): Promise<string> {
  return decodeText(await readBytes(path), nameOf(path));
}

/** Refuses what could be decoded only by replacing a part of it. */
export function decodeText(bytes: Buffer, name: string): string {
  const text = decode(bytes);
  const line = firstInvalidLine(bytes, text);
  if (line)
    throw new InvalidInputError(`line ${line} of ${name} is not valid UTF-8 or UTF-16. Save it as UTF-8.`);
  return text;
}

function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}
