import { expect, test } from '@jest/globals';
import { messagesForNewcomer } from '.';

test.each([
  ['its task still conflicts', 't-root', ['t-other'], ['tell', 'warning']],
  ['the conflict is gone', 't-root', [], ['tell']],
  ['it works on a fix', 't-fix', ['t-other'], ['tell']],
])('what a newcomer is given of a warning and a message when %s', (_, id, conflictsWith, kinds) => {
  const messages = ['tell', 'warning'].map((kind) => ({ kind, state: 'delivered', taskId: 't-root' }));

  expect(messagesForNewcomer({ id, conflictsWith, messages }).map(({ kind }) => kind)).toEqual(kinds);
});
