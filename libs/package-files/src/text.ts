import { decode, encodeEdited, firstInvalidLine } from '@steward/text';
import { conflict, mapSides, pick, type Sides } from './three-way';

/** With LF for its line ends. */
export function readText(bytes: Uint8Array): string {
  const text = decode(bytes);
  if (firstInvalidLine(bytes, text) !== undefined) conflict('it is not valid text');
  return text.replaceAll('\r\n', '\n');
}

/** In the encoding and with the line ends that the file has: ours, unless only they changed those. */
export function writeText(sides: Sides<Uint8Array>, text: string): Buffer {
  const marks = mapSides(sides, (bytes) => encodeEdited(bytes, ''));
  const usesCrlf = mapSides(sides, (bytes) => /^[^\n]*\r\n/.test(decode(bytes)));
  const isNew = sides.base.length === 0;
  const choose = <T>(of: Sides<T>) => (isNew ? of.ours : pick(of, () => of.ours));
  return encodeEdited(choose(marks), choose(usesCrlf) ? text.replaceAll('\n', '\r\n') : text);
}

export const fileName = (path: string) => path.slice(path.lastIndexOf('/') + 1);
