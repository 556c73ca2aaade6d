import { expect, test } from '@jest/globals';
import type { Check, Rules } from './forge';
import { cancelledOf, failedOf, settleSkipped, unpassedOf } from './standing';

const rules: Rules = {
  tip: '',
  refusesPushes: 'yes',
  approvals: 0,
  checks: [{ name: 'test', matches: (name) => name === 'test' }],
};
const check = (name: string, state: Check['state']): Check => ({ name, state, description: '' });

test.each([[[check('test', 'cancelled')]], [[check('build', 'cancelled'), check('test', 'skipped')]]])(
  '%j has neither passed nor failed',
  (reported) => {
    const checks = settleSkipped(reported, true);

    expect([failedOf(rules, checks), unpassedOf(rules, checks)]).toEqual([[], ['test']]);
    expect(cancelledOf(rules, checks)).toMatchObject([{ name: 'test' }]);
  },
);
