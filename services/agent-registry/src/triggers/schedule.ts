import { nearest } from '@steward/api';
import type { Calendar } from '@steward/api/internal/agent_registry/v1/run';
import { parseDuration } from '@steward/duration';
import { CronExpressionParser } from 'cron-parser';
import { LRUCache } from 'lru-cache';
import { changesClocks, DAY_MS, inUtc, nextIn, upTo, type Calendars } from './calendars';

export type Timing = { everyMs: number } | { calendars: Calendar[]; timezone: string };

const named = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);
const months = 'JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC'.split(' ');
const days = 'SUN MON TUE WED THU FRI SAT'.split(' ');
const fields: { least: number; most: number; names?: string[] }[] = [
  { least: 0, most: 59 },
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: months },
  { least: 0, most: 7, names: days },
];
const timings = new LRUCache<string, Timing>({ max: 1000 });

function intervalOf(schedule: string): number | undefined {
  const [, text] = /^@every\s+(.*)$/.exec(schedule) ?? [];
  if (text === undefined) return undefined;
  const ms = parseDuration(text);
  if (!ms || ms % 1000 !== 0 || ms > 366 * 24 * 3600_000)
    throw new Error('an interval is whole seconds, such as 30s, 10m or 2h, and at most a year');
  return ms;
}

function parseCron(schedule: string) {
  const text = named.get(schedule) ?? schedule;
  if (![5, 6].includes(text.split(/\s+/).length))
    throw new Error('it needs five fields: minute, hour, day of the month, month and day of the week');
  if (/#|(?<![a-z])[hlw](?![a-z])/i.test(text)) throw new Error('H, L, W and # are not supported');
  return CronExpressionParser.parse(text);
}

function calendarsOf(schedule: string): Calendars {
  const { second, minute, hour, dayOfMonth, month, dayOfWeek } = parseCron(schedule).fields;
  const numbers = ({ values }: { values: readonly unknown[] }) => values.map(Number);
  const calendar = {
    second: numbers(second),
    minute: numbers(minute),
    hour: numbers(hour),
    dayOfMonth: numbers(dayOfMonth),
    month: numbers(month),
    dayOfWeek: [...new Set(numbers(dayOfWeek).map((day) => day % 7))],
  };
  if (dayOfMonth.isWildcard || dayOfWeek.isWildcard) return [calendar];
  // With both kinds of day, cron takes either, where one of Temporal's calendars would need both.
  return [
    { ...calendar, dayOfWeek: upTo(6, 0) },
    { ...calendar, dayOfMonth: upTo(31, 1) },
  ];
}

/**
 * What Temporal is to fire at. When clocks change it drops some times and doubles others, so for such a zone it
 * is given this year's and next year's times in UTC. Throws if it is no schedule.
 */
export function timingOf(schedule: string, timezone = 'UTC', now = new Date()): Timing {
  const everyMs = intervalOf(schedule);
  if (everyMs) return { everyMs };
  // The year in UTC may be ahead of the zone's.
  const year = new Date(+now - 2 * DAY_MS).getUTCFullYear();
  const key = `${schedule}/${timezone}/${year}`;
  const known = timings.get(key);
  if (known) return known;
  const calendars = calendarsOf(schedule);
  const timing = changesClocks(timezone, year)
    ? { calendars: [year, year + 1].flatMap((it) => inUtc(calendars, timezone, it)), timezone: 'UTC' }
    : { calendars, timezone };
  timings.set(key, timing);
  return timing;
}

export function nextTime(schedule: string, timezone = 'UTC', now = new Date()): Date {
  const everyMs = intervalOf(schedule);
  if (everyMs) return new Date((Math.floor(now.getTime() / everyMs) + 1) * everyMs);
  const time = nextIn(calendarsOf(schedule), timezone, +now);
  if (time === undefined) throw new Error('none of its months has such a day');
  return new Date(time);
}

export function nextTimes(schedule: string, timezone: string | undefined, count: number): Date[] {
  let last = new Date();
  return Array.from({ length: count }, () => (last = nextTime(schedule, timezone, last)));
}

function faultIn(schedule: string): string | undefined {
  try {
    nextTime(schedule);
    return undefined;
  } catch (error) {
    return (error as Error).message.replace(/^\w+ error, /, '');
  }
}

/** What is wrong with a schedule, and the nearest that is valid. */
export function scheduleProblem(schedule: string): string | undefined {
  const fault = faultIn(schedule);
  if (!fault) return undefined;
  const meant = guessesFor(schedule).find((guess) => guess && !faultIn(guess));
  const hint = meant ? `Did you mean "${meant}"?` : 'For 02:00 each day, write "0 2 * * *".';
  return `cannot be "${schedule}": ${fault}. ${hint}`;
}

function guessesFor(schedule: string): (string | undefined)[] {
  const [, amount = '', unit] = /^(?:@?every\s*)?(\d*)\s*([smhd])[a-z]*$/i.exec(schedule) ?? [];
  const count = Number(amount || 1);
  const [, hour, minute] = /^(?:.*\s)?(\d\d?):(\d\d)$/.exec(schedule) ?? [];
  return [
    nearest(`@${schedule.replace(/^@/, '')}`, [...named.keys()], 2),
    unit && (unit.toLowerCase() === 'd' ? `@every ${count * 24}h` : `@every ${count}${unit.toLowerCase()}`),
    hour && `${Number(minute)} ${Number(hour)} * * *`,
    mendFields(schedule.split(/\s+/)),
  ];
}

function mendFields(given: string[]): string {
  const parts = [...given, ...Array<string>(Math.max(0, 5 - given.length)).fill('*')].slice(0, 6);
  const mended = fields.slice(-parts.length).map(({ least, most, names = [] }, index) =>
    (parts[index] ?? '')
      .replace(/\d+/g, (number) => String(Math.min(most, Math.max(least, Number(number)))))
      .replace(/\/0\b/, '')
      .replace(/[a-z]+/gi, (word) => nearest(word.slice(0, 3), names, 1) ?? word),
  );
  return mended.join(' ');
}

/** The zone's name as Temporal needs it, in which letter case matters. */
export function findTimezone(name: string): string | undefined {
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions();
    return /^[+-]/.test(timeZone) ? undefined : timeZone;
  } catch {
    return undefined;
  }
}

export function timezoneProblem(name: string): string | undefined {
  if (findTimezone(name)) return undefined;
  const zones = Intl.supportedValuesOf('timeZone');
  const city = `/${name.replaceAll(' ', '_').toLowerCase()}`;
  const meant = zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? nearest(name, zones, 4);
  return `cannot be "${name}". ${meant ? `Did you mean "${meant}"?` : 'Use a name such as Europe/Berlin.'}`;
}
