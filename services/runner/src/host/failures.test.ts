import { expect, test } from '@jest/globals';
import { NotFoundError, StewardError, UnavailableError } from '@steward/api';
import { CancelledFailure, CompleteAsyncError } from '@temporalio/activity';
import { ServiceError } from '@temporalio/client';
import { isUnexpected } from './failures';

test('an outage or a cancellation is no fault of an activity', () => {
  const expected = [
    new UnavailableError('cannot reach the task service'),
    new StewardError('Call cancelled', { cause: new Error('the stream was cut') }),
    new ServiceError('Failed to start Workflow'),
    new CancelledFailure('cancelled'),
    new CompleteAsyncError(),
  ];
  const faults = [
    new TypeError('x is not a function'),
    new StewardError('unexpected'),
    new NotFoundError('gone'),
  ];

  expect([...expected, ...faults].filter(isUnexpected)).toEqual(faults);
});
