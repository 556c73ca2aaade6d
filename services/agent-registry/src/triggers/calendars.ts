import type { Calendar } from '@steward/api/internal/agent_registry/v1/run';

/** The times of day of a schedule, and the calendars of which one must have the day. */
export type Calendars = [Calendar, ...Calendar[]];

export const DAY_MS = 24 * 3600_000;
/** The longest time between two 29ths of February, and a little more. */
const MOST_DAYS = 9 * 366;

export const upTo = (most: number, least: number) =>
  Array.from({ length: most - least + 1 }, (_, n) => least + n);

const formats = new Map<string, Intl.DateTimeFormat>();

/** What the zone's clocks show at this time, less UTC, in milliseconds. */
function offsetAt(timeZone: string, time: number): number {
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  formats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** Whether the zone's clocks change in this year or the next. */
export function changesClocks(timezone: string, year: number): boolean {
  const offsets = upTo(2 * 366, 0).map((day) => offsetAt(timezone, Date.UTC(year, 0) + day * DAY_MS));
  return new Set(offsets).size > 1;
}

/**
 * The starts of the minutes in which a schedule runs for one day of the zone, which is given as its date in UTC.
 * As in cron, a time that the clocks skip runs when it would have without the shift, and one that they repeat runs
 * the first time. A schedule for every hour just follows the clock.
 */
function minutesOn(calendars: Calendars, timezone: string, day: number): number[] {
  const date = new Date(day);
  const hasDay = ({ dayOfMonth, month, dayOfWeek }: Calendar) =>
    month.includes(date.getUTCMonth() + 1) &&
    dayOfMonth.includes(date.getUTCDate()) &&
    dayOfWeek.includes(date.getUTCDay());
  if (!calendars.some(hasDay)) return [];

  const [{ hour, minute }] = calendars;
  const onClock = hour.flatMap((h) => minute.map((m) => day + (h * 60 + m) * 60_000));
  const [before, after] = [offsetAt(timezone, day - DAY_MS), offsetAt(timezone, day + 2 * DAY_MS)];
  if (before === after) return onClock.map((time) => time - before);
  return onClock.flatMap((time) => {
    const shown = [time - before, time - after].filter((it) => it + offsetAt(timezone, it) === time);
    return hour.length === 24 ? shown : (shown[0] ?? time - before);
  });
}

export function nextIn(calendars: Calendars, timezone: string, now: number): number | undefined {
  const [{ second }] = calendars;
  const firstOn = (day: number) =>
    Math.min(
      ...minutesOn(calendars, timezone, day).flatMap(
        (minute) => minute + 1000 * (second.find((it) => minute + 1000 * it > now) ?? Infinity),
      ),
    );
  const start = now - (now % DAY_MS) - 2 * DAY_MS;
  for (let day = start; day < start + MOST_DAYS * DAY_MS; day += DAY_MS) {
    const time = firstOn(day);
    // A time that was skipped just before midnight runs after it.
    if (time < Infinity) return Math.min(time, firstOn(day + DAY_MS));
  }
  return undefined;
}

/** The same times, for one year of the zone, as calendars in UTC. */
export function inUtc(calendars: Calendars, timezone: string, year: number): Calendar[] {
  const byHour = new Map<number, Set<number>>();
  for (let day = Date.UTC(year, 0); day < Date.UTC(year + 1, 0); day += DAY_MS)
    for (const time of minutesOn(calendars, timezone, day)) {
      const hour = time - (time % 3600_000);
      byHour.set(hour, (byHour.get(hour) ?? new Set()).add((time - hour) / 60_000));
    }
  const hours = [...byHour].map(([hour, minutes]): Calendar => {
    const date = new Date(hour);
    return {
      second: calendars[0].second,
      minute: [...minutes].sort((a, b) => a - b),
      hour: [date.getUTCHours()],
      dayOfMonth: [date.getUTCDate()],
      month: [date.getUTCMonth() + 1],
      dayOfWeek: upTo(6, 0),
      year: date.getUTCFullYear(),
    };
  });
  return (['hour', 'dayOfMonth', 'month'] as const).reduce(joinBy, hours);
}

/** Joins the calendars that differ in nothing but this field. */
function joinBy(calendars: Calendar[], field: 'hour' | 'dayOfMonth' | 'month'): Calendar[] {
  const joined = new Map<string, Calendar>();
  for (const calendar of calendars) {
    const key = JSON.stringify({ ...calendar, [field]: undefined });
    joined.set(key, { ...calendar, [field]: [...(joined.get(key)?.[field] ?? []), ...calendar[field]] });
  }
  return [...joined.values()];
}
