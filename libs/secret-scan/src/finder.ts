import { createHash, createHmac } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { decodeBase64, unpack } from './encodings';
import { findFormats, withoutOverlaps, type Found } from './formats';
import { loadLibrary } from './library';
import { copiedFiles, ownSecrets, type Stored } from './own';

export interface Match {
  /** The same for one secret wherever and however it is written. The value cannot be worked out from it. */
  id: string;
  kind: string;
  line?: number;
  /** A part of the value to search for. Never show it. */
  probe?: string;
}

export interface Finder {
  /** Each secret once, where it first is. */
  find(content: Buffer): Promise<Match[]>;
  /** Puts `mark`, or `***`, in the place of the secrets with these ids, or of all. */
  mask(text: string, ids?: ReadonlySet<string>, mark?: string | ((secret: string) => string)): string;
}

const MiB = 1024 * 1024;
export const LARGEST_CHECKED = 100 * MiB;
const CHUNK = MiB / 4;
/** Longer than any secret. */
const OVERLAP = MiB / 16;
const DEEPEST_ARCHIVE = 3;
const LONGEST_PAUSE_MS = 20;
const wide = /^(\xff\xfe|\xfe\xff)|\0[^\0]\0[^\0]\0[^\0]\0/;

/** Stands for content that nobody has checked. `name` must tell it from any other. */
export function tooLarge(name: string): Match {
  return { id: name, kind: `over ${LARGEST_CHECKED / MiB} MiB, which is too much to check` };
}

/** `key` keeps the ids of short secrets from being guessed. */
export async function createFinder(stored: Stored[], key: string): Promise<Finder> {
  const [findOwn, findCopy, findByLibrary] = [ownSecrets(stored), copiedFiles(stored), await loadLibrary()];
  const idOf = ({ value }: Found) => createHmac('sha256', key).update(value).digest('hex').slice(0, 32);
  let pausedAt = performance.now();

  function findPlain(text: string): Found[] {
    const spaced = withSpaces(text);
    return [...findOwn(text), ...withoutOverlaps([...findFormats(spaced), ...findByLibrary(spaced)])];
  }

  /** All stretches are searched as one text, since a lock file has thousands. */
  function findEncoded(text: string): Found[] {
    const stretches = decodeBase64(text);
    if (stretches.length === 0) return [];
    return findPlain(stretches.map((it) => it.text).join('\n')).map((found) => {
      let offset = 0;
      const { start = 0, end = 0 } =
        stretches.find((it) => (offset += it.text.length + 1) > found.start) ?? {};
      return { ...found, kind: `${found.kind}, in base64`, start, end };
    });
  }

  async function search(content: Buffer, note: (found: Found, line?: number) => void): Promise<void> {
    for (const found of findCopy(content)) note(found);
    for (let at = 0, firstLine = 1; at < content.length; at += CHUNK) {
      const chunk = content.toString('latin1', at, at + CHUNK + OVERLAP);
      const isLast = at + CHUNK + OVERLAP >= content.length;
      // Without its NULs, UTF-16 reads as ASCII, with a byte order mark or without.
      for (const text of wide.test(chunk) ? [chunk, chunk.replaceAll('\0', '')] : [chunk]) {
        for (const found of [...findPlain(text), ...findEncoded(text)]) {
          // The next chunk has the whole of one that is cut off.
          if (!isLast && found.end === text.length && found.end - found.start < OVERLAP / 2) continue;
          note(found, firstLine + countLines(text, found.start));
        }
      }
      if (performance.now() - pausedAt > LONGEST_PAUSE_MS) {
        await setImmediate();
        pausedAt = performance.now();
      }
      if (isLast) break;
      firstLine += countLines(chunk, CHUNK);
    }
  }

  return {
    async find(content) {
      const matches = new Map<string, Match>();
      const budget = { bytes: LARGEST_CHECKED };
      async function read(bytes: Buffer, depth: number): Promise<void> {
        await search(bytes, (found, line) => {
          const id = idOf(found);
          const where = depth > 0 ? { kind: `${found.kind}, compressed` } : { kind: found.kind, line };
          if (!matches.has(id)) matches.set(id, { id, ...where, probe: probeOf(found.value) });
        });
        if (depth === DEEPEST_ARCHIVE) return;
        for await (const inner of unpack(bytes, budget)) {
          if (inner !== 'too_large') await read(inner, depth + 1);
          else matches.set('', tooLarge(createHash('sha256').update(content).digest('hex')));
        }
      }
      await read(content, 0);
      return [...matches.values()];
    },

    mask(text, ids, mark = '***') {
      const bytes = Buffer.from(text).toString('latin1');
      const found = [...findPlain(bytes), ...findEncoded(bytes), ...findCopy(Buffer.from(text))];
      let [masked, at] = ['', 0];
      for (const { start, end } of withoutOverlaps(found.filter((it) => ids?.has(idOf(it)) ?? true))) {
        masked += bytes.slice(at, start) + (typeof mark === 'string' ? mark : mark(bytes.slice(start, end)));
        at = end;
      }
      return Buffer.from(masked + bytes.slice(at), 'latin1').toString();
    },
  };
}

/** A pattern wants no letter before a token, and would take a byte order mark or the "n" of `\n` for one. */
function withSpaces(text: string): string {
  const bytes = Buffer.from(text, 'latin1');
  for (let at = 0; at < bytes.length; at++) if ((bytes[at] ?? 0) > 0x7f) bytes[at] = 0x20;
  return bytes.toString('latin1').replace(/\\[nrt]/g, '  ');
}

function countLines(text: string, end: number): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

function probeOf(value: string): string | undefined {
  return value.match(/[ -~]{1,200}/g)?.reduce((best, run) => (run.length >= best.length ? run : best));
}
