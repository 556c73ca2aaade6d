export const FLUSH = '0000';
export const LENGTH_BYTES = 4;

/** One packet of git's wire protocol. */
export function packet(text: string): string {
  return (Buffer.byteLength(text) + LENGTH_BYTES).toString(16).padStart(LENGTH_BYTES, '0') + text;
}
