import { expect, test } from '@jest/globals';
import { toAdvisories } from './osv';
import { movesBetween } from './update';
import { boundsOf, changeBetween } from './versions';

test.each([
  ['1.2.3', '1.2.10', 'patch'],
  ['1.2', '1.2.0.1', 'patch'],
  ['1.9.3', '1.10.0', 'minor'],
  ['1.2.3', '2.0.0', 'breaking'],
  ['0.2.3', '0.2.4+zstd.1.5', 'patch'],
  ['0.2.3', '0.3.0', 'breaking'],
  ['0.0.3', '0.0.4', 'breaking'],
  ['2024.2.2', '2025.1.31', 'minor'],
  ['1.2.3', '1.2.2', 'breaking'],
  ['1.2.3', '1.2.4-beta.1', 'breaking'],
  ['2.0.0-rc.1', '2.0.0-rc.2', 'breaking'],
  ['2.0b1', '2.0', 'breaking'],
])('%s to %s is %s', (from, to, change) => expect(changeBetween(from, to)).toBe(change));

test.each([
  ['1.2.3', '<1.3.0', '<2.0.0'],
  ['0.2.3', '<0.3.0', '<0.3.0'],
  ['0.0.3', '<0.0.4', '<0.0.4'],
  ['7', '<7.1.0', '<8.0.0'],
])('%s stays %s with patches, and %s with minor versions', (version, patch, minor) => {
  expect([boundsOf(version, 'patch')[1], boundsOf(version, 'minor')[1]]).toEqual([patch, minor]);
});

test('a copy of a package that gives way to a newer one has moved', () => {
  const at = (...versions) => versions.map((version) => ({ name: 'a', version, isDirect: false }));

  expect(movesBetween(at('1.0.0', '1.2.0'), at('1.2.0'))).toEqual([
    { name: 'a', from: '1.0.0', to: '1.2.0' },
  ]);
  expect(movesBetween(at('1.0.0', '2.0.0'), at('1.0.1', '2.0.0'))).toEqual([
    { name: 'a', from: '1.0.0', to: '1.0.1' },
  ]);
});

test('a withdrawn advisory does not count, a notice is low, and one without a rating stays unrated', () => {
  const affected = [{ package: { name: 'a' }, database_specific: { informational: 'unmaintained' } }];
  const found = [{ id: 'A', withdrawn: '2020-01-01T00:00:00Z' }, { id: 'B', affected }, { id: 'C' }];

  expect(toAdvisories({ name: 'a', version: '1.0.0', isDirect: true }, found)).toMatchObject([
    { id: 'B', severity: 'low' },
    { id: 'C', severity: undefined },
  ]);
});
