import { coalesce } from '@steward/service';

// In characters, of which a piece's 256 KiB always hold this many.
const PIECE = 64 * 1024;
const HEAD = 2 * 1024 * 1024;
const TAIL = 256 * 1024;
/** Output that comes within this time is sent in one call. */
const GATHER_MS = 250;
const ASK_MS = 2000;

export interface GateLog {
  write: (text: string) => void;
  /** Sends what is left, with the end of an output that was too long to send whole. */
  close(): Promise<void>;
}

/** Sends output in numbered pieces from 1, and every few seconds a piece even if it is empty. */
export function streamLog(send: (sequence: number, text: string) => Promise<void>): GateLog {
  let written = 0;
  let unsent = '';
  let tail = '';
  let sequence = 1;
  let isDue = false;
  let gathering: NodeJS.Timeout | undefined;
  // A piece whose call failed may have been stored, so its number is only ever used for the same text.
  let piece: string | undefined;

  const flush = coalesce(async () => {
    while (piece !== undefined || unsent !== '' || isDue) {
      if (piece === undefined) {
        piece = unsent.slice(0, PIECE).replace(/(?<=.)[\uD800-\uDBFF]$/s, '');
        unsent = unsent.slice(piece.length);
      }
      await send(sequence, piece);
      sequence++;
      piece = undefined;
      isDue = false;
    }
  });
  // What could not be sent goes with the next flush.
  const tryFlush = () => {
    gathering = undefined;
    flush().catch(() => undefined);
  };
  const asking = setInterval(() => {
    isDue = true;
    tryFlush();
  }, ASK_MS);

  return {
    write(text) {
      const room = Math.max(0, HEAD - written);
      written += text.length;
      unsent += text.slice(0, room);
      tail += text.slice(room);
      if (tail.length > 4 * TAIL) tail = tail.slice(-TAIL);
      if (unsent !== '') gathering ??= setTimeout(tryFlush, GATHER_MS);
    },
    close() {
      clearInterval(asking);
      clearTimeout(gathering);
      const omitted = written - HEAD - TAIL;
      unsent += (omitted > 0 ? `\n[… ${omitted} characters left out …]\n` : '') + tail.slice(-TAIL);
      tail = '';
      written = 0;
      return flush();
    },
  };
}
