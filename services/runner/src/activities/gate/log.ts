import { coalesce } from '@steward/service';

// In characters, of which a piece's 256 KiB always hold this many.
const PIECE = 64 * 1024;
const HEAD = 2 * 1024 * 1024;
const TAIL = 256 * 1024;
const SEND_MS = 250;
const ASK_MS = 2000;

export interface GateLog {
  write: (text: string) => void;
  /** Sends what is left, with the end of an output that was too long to send whole. */
  close(): Promise<void>;
}

/** Sends output in numbered pieces from 1, and an empty piece now and then while there is none. */
export function streamLog(send: (sequence: number, text: string) => Promise<void>): GateLog {
  let written = 0;
  let unsent = '';
  let tail = '';
  let sequence = 1;
  let sentAt = performance.now();
  // A piece whose call failed may have been stored, so its number is only ever used for the same text.
  let piece: string | undefined;

  const flush = coalesce(async () => {
    while (piece !== undefined || unsent !== '' || performance.now() - sentAt >= ASK_MS) {
      if (piece === undefined) {
        piece = unsent.slice(0, PIECE).replace(/(?<=.)[\uD800-\uDBFF]$/s, '');
        unsent = unsent.slice(piece.length);
      }
      await send(sequence, piece);
      sequence++;
      piece = undefined;
      sentAt = performance.now();
    }
  });
  // What could not be sent goes with the next flush.
  const timer = setInterval(() => void flush().catch(() => undefined), SEND_MS);

  return {
    write(text) {
      const room = Math.max(0, HEAD - written);
      written += text.length;
      unsent += text.slice(0, room);
      tail += text.slice(room);
      if (tail.length > 4 * TAIL) tail = tail.slice(-TAIL);
    },
    close() {
      clearInterval(timer);
      const omitted = written - HEAD - TAIL;
      unsent += (omitted > 0 ? `\n[… ${omitted} characters left out …]\n` : '') + tail.slice(-TAIL);
      tail = '';
      written = 0;
      return flush();
    },
  };
}
