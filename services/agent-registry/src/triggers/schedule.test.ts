import { expect, test } from '@jest/globals';
import { nextTime, scheduleProblem, timezoneProblem, timingOf } from './schedule';

test.each([
  ['0 25 * * *', '0 23 * * *'],
  ['0 2 * *', '0 2 * * *'],
  ['0 9 * * MONDAY', '0 9 * * MON'],
  ['*/0 * * * *', '* * * * *'],
  ['daily', '@daily'],
  ['@hourley', '@hourly'],
  ['every 15 minutes', '@every 15m'],
  ['at 02:30', '30 2 * * *'],
])('"%s" is refused with "%s"', (schedule, meant) => {
  expect(scheduleProblem(schedule)).toContain(`Did you mean "${meant}"?`);
  expect(scheduleProblem(meant)).toBeUndefined();
});

test.each(['0 0 30 2 *', '0 0 31 2,4 *', '0 0 L * *', '@every 10ms', 'soon'])(
  '"%s" is refused',
  (schedule) => {
    expect(scheduleProblem(schedule)).toContain(`cannot be "${schedule}"`);
  },
);

test('the next time follows the zone through a change of the clocks', () => {
  const after = (time) => nextTime('0 9 * * *', 'Europe/Berlin', new Date(time)).toISOString();

  expect(after('2027-03-27T00:00:00Z')).toBe('2027-03-27T08:00:00.000Z');
  expect(after('2027-03-28T00:00:00Z')).toBe('2027-03-28T07:00:00.000Z');
});

test.each([
  ['30 2 * * *', 'Europe/Berlin', '2027-03-27T12:00Z', ['03-28T01:30', '03-29T00:30']],
  ['30 2,3 * * *', 'Europe/Berlin', '2027-03-27T12:00Z', ['03-28T01:30', '03-29T00:30']],
  ['30 2 * * *', 'Europe/Berlin', '2027-10-30T12:00Z', ['10-31T00:30', '11-01T01:30']],
  ['30 * * * *', 'Europe/Berlin', '2027-10-31T00:00Z', ['10-31T00:30', '10-31T01:30', '10-31T02:30']],
  ['0 2 * * *', 'America/New_York', '2027-03-13T12:00Z', ['03-14T07:00', '03-15T06:00']],
  ['@daily', 'America/Havana', '2027-03-13T12:00Z', ['03-14T05:00', '03-15T04:00']],
  ['@daily', 'America/Havana', '2027-11-06T12:00Z', ['11-07T04:00', '11-08T05:00']],
  ['15 2 * * *', 'Australia/Lord_Howe', '2027-10-02T00:00Z', ['10-02T15:45', '10-03T15:15']],
  ['45 1 * * *', 'Australia/Lord_Howe', '2027-04-03T00:00Z', ['04-03T14:45', '04-04T15:15']],
])('"%s" in %s, from %s, runs once for each of its times', (schedule, zone, from, expected) => {
  let time = new Date(from);
  const times = expected.map(() => (time = nextTime(schedule, zone, time)).toISOString().slice(5, 16));

  expect(times).toEqual(expected);
});

test('a day of the month and a day of the week each fire, as in cron', () => {
  const { calendars } = timingOf('0 0 13 * 7');

  expect(calendars).toMatchObject([
    { dayOfMonth: [13], dayOfWeek: { length: 7 } },
    { dayOfMonth: { length: 31 }, dayOfWeek: [0] },
  ]);
});

test('a zone is refused with the nearest', () => {
  expect(timezoneProblem('europe/berlin')).toBeUndefined();
  expect(timezoneProblem('New York')).toContain('Did you mean "America/New_York"?');
  expect(timezoneProblem('Europe/Berln')).toContain('Did you mean "Europe/Berlin"?');
});
