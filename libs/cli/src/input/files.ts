import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { limits } from '@steward/api';
import { InvalidInputError } from '@steward/sdk';
import { decode, decodeStream, firstInvalidLine } from '@steward/text';

/** Reads a file, or standard input for `-`, and gives up as soon as it is too large to send. */
async function* chunksOf(path: string, mostBytes: number): AsyncGenerator<Buffer> {
  const refuseOver = (size: number) => {
    if (size > mostBytes) throw new Error(`it is over the limit of ${mostBytes / 2 ** 20} MiB`);
  };
  let size = 0;
  try {
    if (path !== '-') refuseOver((await stat(path)).size);
    for await (const chunk of (path === '-'
      ? process.stdin
      : createReadStream(path)) as AsyncIterable<Buffer>) {
      refuseOver((size += chunk.length));
      yield chunk;
    }
  } catch (cause) {
    const { errno = 0, message } = cause as NodeJS.ErrnoException;
    const reason = getSystemErrorMap().get(errno)?.[1] ?? message;
    throw new InvalidInputError(`cannot read ${nameOf(path)}: ${reason}`, { cause });
  }
}

export function readBytes(path: string): Promise<Buffer> {
  return buffer(chunksOf(path, limits.messageBytes));
}

/** As `readText`, a piece at a time. */
export function streamText(path: string, mostBytes: number): AsyncIterable<string> {
  return decodeStream(chunksOf(path, mostBytes), (line) => notText(line, nameOf(path)));
}

export async function readText(path: string): Promise<string> {
  return decodeText(await readBytes(path), nameOf(path));
}

/** Refuses what could be decoded only by replacing a part of it. */
export function decodeText(bytes: Buffer, name: string): string {
  const text = decode(bytes);
  const line = firstInvalidLine(bytes, text);
  if (line) throw notText(line, name);
  return text;
}

function notText(line: number, name: string): InvalidInputError {
  return new InvalidInputError(`line ${line} of ${name} is not valid UTF-8 or UTF-16. Save it as UTF-8.`);
}

function nameOf(path: string): string {
  return path === '-' ? 'standard input' : path;
}
