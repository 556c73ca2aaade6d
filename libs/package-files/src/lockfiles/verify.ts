import { groupBy, mapSides, type Sides } from '../three-way';
import type { Detail, Lock, Pin } from './format';

const idOf = ({ name, version }: Pick<Pin, 'name' | 'version'>) => `${name} ${version}`;
const keyOf = (pin: Pin) => `${idOf(pin)} ${pin.source}`;
const owners = { ours: 'the target', theirs: 'the change' } as const;
const bothSides = ['ours', 'theirs'] as const;

/** Why a regenerated lockfile is not just what its two sides had locked. Empty if it is. */
export function findMoves(sides: Sides<Lock>, result: Lock, onlyHashes = false): string[] {
  const format = bothSides.some((side) => sides[side].format === result.format)
    ? []
    : [`the tool wrote version ${result.format} of the format, which neither side uses`];
  const lost = onlyHashes ? [] : [...findDropped(sides, result), ...findRechosen(sides, result)];
  return [...new Set([...format, ...findForeign(sides, result), ...lost, ...findAdded(sides, result)])];
}

function findAdded({ ours, theirs }: Sides<Lock>, result: Lock): string[] {
  const textOf = ({ of, field, value }: Detail) => JSON.stringify([of, field, value]);
  const known = new Set([...ours.details, ...theirs.details].map(textOf));
  return result.details.flatMap((it) =>
    known.has(textOf(it)) ? [] : `${it.of} would have a value for ${it.field} that neither side had locked`,
  );
}

function findForeign({ ours, theirs }: Sides<Lock>, result: Lock): string[] {
  const locked = [...ours.pins, ...theirs.pins];
  const bytesOf = (pin: Pin) =>
    (pin.hashes.length > 0 ? pin.hashes : ['']).map((hash) => JSON.stringify([keyOf(pin), hash]));
  const [versions, bytes] = [new Set(locked.map(idOf)), new Set(locked.flatMap(bytesOf))];
  // pnpm writes a link or an alias only where it is chosen.
  const named = new Set([...ours.choices, ...theirs.choices, ...result.pins].map(idOf));
  const unlocked = (it: Pick<Pin, 'name' | 'version'>) =>
    `${idOf(it)} would be locked, which neither side had locked`;
  const pins = result.pins.flatMap((pin) => {
    if (!versions.has(idOf(pin))) return unlocked(pin);
    const isSame = bytesOf(pin).every((it) => bytes.has(it));
    return isSame ? [] : `${idOf(pin)} would have a source or a hash that neither side had locked`;
  });
  return [...pins, ...result.choices.filter((choice) => !named.has(idOf(choice))).map(unlocked)];
}

/** What a side added or moved to must still be there, from where that side took it. */
function findDropped(sides: Sides<Lock>, result: Lock): string[] {
  const accounted = new Set([...sides.base.pins, ...result.pins].map(keyOf));
  return bothSides.flatMap((side) =>
    sides[side].pins.flatMap((pin) =>
      accounted.has(keyOf(pin)) ? [] : `${owners[side]} locked ${idOf(pin)}, which would be lost`,
    ),
  );
}

/** A version may stay in the file and still be taken from a package that had it. */
function findRechosen(sides: Sides<Lock>, result: Lock): string[] {
  const choicesOf = ({ choices }: Lock) => groupBy(choices, ({ by, name }) => `${name} for ${by}`);
  const chosen = mapSides(sides, choicesOf);
  const inBase = new Set(sides.base.pins.map(idOf));
  const versionsOf = (choices: { version: string }[] = []) =>
    [...new Set(choices.map(({ version }) => version))].sort().join(' and ');

  return [...choicesOf(result)].flatMap(([what, choices]) => {
    const now = versionsOf(choices);
    const before = mapSides(chosen, (side) => versionsOf(side.get(what)));
    // Something new that merely used the version that was there follows the other side's move of it.
    const movers = bothSides.filter((side) =>
      before.base
        ? before[side] !== '' && before[side] !== before.base
        : chosen[side].get(what)?.some((choice) => !inBase.has(idOf(choice))),
    );
    const overruled = movers.find((side) => before[side] !== now);
    if (overruled)
      return `${owners[overruled]} chose ${before[overruled]} of ${what}, which would become ${now}`;
    return movers.length === 0 && before.base && now !== before.base
      ? `${what} would move from ${before.base} to ${now}, which neither side did`
      : [];
  });
}
