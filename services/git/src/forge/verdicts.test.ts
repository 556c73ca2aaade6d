import { expect, test } from '@jest/globals';
import { checksFailed } from './verdicts';

test.each([
  [{}, 'check_failed'],
  [{ 'test (push)': 'failed', lint: 'failed' }, 'target_red'],
  [{ 'test (push)': 'pending', lint: 'failed' }, 'waiting'],
  [{ 'test (push)': 'pending', lint: 'passed' }, 'check_failed'],
])('with %j on the target, failed checks come to %s', (onTarget, outcome) => {
  const checksOf = (states: object) => Object.entries(states).map(([name, state]) => ({ name, state }));
  const failed = checksOf({ 'test (pull_request)': 'failed', lint: 'failed' });
  expect(checksFailed('main', failed, checksOf(onTarget)).outcome).toBe(outcome);
});
