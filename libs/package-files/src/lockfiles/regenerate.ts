import { fileName, readText, writeText } from '../text';
import { mapSides, type Sides } from '../three-way';
import type { Format, Lock } from './format';
import { goSum, goWorkSum } from './go';
import { npm } from './npm';
import { pnpm } from './pnpm';
import { cargo, poetry, uv } from './toml';
import { findMoves } from './verify';
import { yarn } from './yarn';

const LISTED_MOVES = 5;
const NOTHING: Lock = { format: '', pins: [], choices: [], details: [] };

const formats = new Map([
  ['package-lock.json', npm],
  ['npm-shrinkwrap.json', npm],
  ['pnpm-lock.yaml', pnpm],
  ['yarn.lock', yarn],
  ['uv.lock', uv],
  ['poetry.lock', poetry],
  ['Cargo.lock', cargo],
  ['go.sum', goSum],
  ['go.work.sum', goWorkSum],
]);

/** Why a lockfile stays a conflict, in words for a person. */
interface Refused {
  problem: string;
}

export const isLockfile = (path: string) => formats.has(fileName(path));

export function lockfileFormat(path: string): Format {
  const format = formats.get(fileName(path));
  if (!format) throw new Error(`${path} is not a lockfile`);
  return format;
}

/** What to write in place of a conflicting lockfile, and the command that then completes it. A new file has an empty base. */
export function planLockfile(
  path: string,
  sides: Sides<Uint8Array>,
): { seed: string; command: string } | Refused {
  return reading(path, sides, (format, texts) => ({
    seed: format.seed(texts),
    command: format.command(texts.ours),
  }));
}

/** The bytes to land, if the tool's result holds what the two sides had locked and nothing else. */
export function acceptLockfile(
  path: string,
  sides: Sides<Uint8Array>,
  result: Uint8Array,
): { bytes: Buffer } | Refused {
  return reading(path, sides, (format, texts, locks) => {
    const problem = tooLarge(format, [result]);
    if (problem) return problem;
    const text = format.restore?.(readText(result), texts.ours) ?? readText(result);
    const moves = findMoves(locks, format.read(text), format.onlyHashes);
    if (moves.length === 0) return { bytes: writeText(sides, text) };
    const more = moves.length > LISTED_MOVES ? `; and ${moves.length - LISTED_MOVES} more` : '';
    return { problem: moves.slice(0, LISTED_MOVES).join('; ') + more };
  });
}

/** Parsing holds up the git service, and YAML is by far the slowest. */
function tooLarge(format: Format, contents: Uint8Array[]): Refused | undefined {
  const mebibytes = format === pnpm || format === yarn ? 4 : 32;
  const isOver = contents.some(({ length }) => length > mebibytes * 2 ** 20);
  return isOver ? { problem: `it is over ${mebibytes} MiB` } : undefined;
}

function reading<T>(
  path: string,
  sides: Sides<Uint8Array>,
  use: (format: Format, texts: Sides<string>, locks: Sides<Lock>) => T,
): T | Refused {
  const format = formats.get(fileName(path));
  if (!format) return { problem: 'it is not a lockfile' };
  const problem = tooLarge(format, [sides.base, sides.ours, sides.theirs]);
  if (problem) return problem;
  try {
    const texts = mapSides(sides, readText);
    const locks = mapSides(texts, (text) => (text ? format.read(text) : NOTHING));
    return use(format, texts, locks);
  } catch (error) {
    // Each parser has errors of its own, and some go on to quote the file.
    const [cause] = (error instanceof Error ? error.message : String(error)).split(/\n|, (?:\.\.\.)?"/);
    return { problem: `it cannot be read (${cause ?? ''})` };
  }
}
