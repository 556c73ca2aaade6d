import { expect, test } from '@jest/globals';
import { overdueAfter } from './patience';

test('a wait is overdue once it has been seen to last, and each key has its own', () => {
  let ms = 0;
  const isOverdue = overdueAfter(90, () => ms);
  const at = (time, key = 'a') => ((ms = time), isOverdue(key));

  expect([at(0), at(89), at(90), at(90, 'b'), at(180), at(200), at(270)]).toEqual([
    false,
    false,
    true,
    false,
    false,
    false,
    true,
  ]);
});
