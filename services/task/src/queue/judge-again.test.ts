import { expect, test } from '@jest/globals';
import type { Merge } from '../tasks/parts';
import { hasOutdatedReasons } from './judge-again';

const held = {
  status: 'awaiting_approval',
  approvalReasons: [{ code: 'test_removed', path: 'a.test.js' }],
  approvalRules: 'old',
} as Merge;

test.each([
  ['other rules', {}, 'new', true],
  ['the same rules', {}, 'old', false],
  ['unknown rules', {}, '', false],
  ['an approval', { approvedCommit: 'c' }, 'new', false],
  ['no reasons', { approvalReasons: undefined }, 'new', false],
  ['reasons from before an upgrade', { approvalRules: undefined }, 'new', false],
])('a held change with %s', (_, merge, rules, isOutdated) => {
  expect(hasOutdatedReasons({ commit: 'c', merge: { ...held, ...merge } }, rules)).toBe(isOutdated);
});
