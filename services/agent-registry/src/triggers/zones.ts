/** A change of a zone's clocks. All are milliseconds, and an offset is what the clock shows less UTC. */
export interface Shift {
  at: number;
  before: number;
  after: number;
}

export const DAY_MS = 24 * 3600_000;

const formats = new Map<string, Intl.DateTimeFormat>();
const shiftsByYear = new Map<string, Shift[]>();

export function offsetAt(timeZone: string, time: number): number {
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** The shifts after `from` and up to `to`, in order. */
export function shiftsBetween(timeZone: string, from: number, to: number): Shift[] {
  const shifts: Shift[] = [];
  for (let year = new Date(from).getUTCFullYear(); Date.UTC(year, 0) < to; year++) {
    const key = `${timeZone}/${year}`;
    const found = shiftsByYear.get(key) ?? findShifts(timeZone, Date.UTC(year, 0), Date.UTC(year + 1, 0));
    shiftsByYear.set(key, found);
    shifts.push(...found.filter(({ at }) => from < at && at <= to));
  }
  return shifts;
}

/** Intl has no list of them, so the time is halved down to days, and a day that has one down to its moment. */
function findShifts(timeZone: string, from: number, to: number): Shift[] {
  if (to - from <= DAY_MS) {
    const [before, after] = [offsetAt(timeZone, from), offsetAt(timeZone, to)];
    if (before === after) return [];
    if (to - from === 1) return [{ at: to, before, after }];
  }
  const middle = Math.floor((from + to) / 2);
  return [...findShifts(timeZone, from, middle), ...findShifts(timeZone, middle, to)];
}
