import { expect, test } from '@jest/globals';
import { GitError } from '@steward/git';
import { isMachineFault, isNetworkFault } from './faults';

test.each([
  ['error: unable to create file a: No space left on device', true, false],
  ['error: unable to create file a: File name too long', false, false],
  ["fatal: unable to access 'https://example.test/': Could not resolve host: example.test", false, true],
  ['ssh: connect to host example.test port 22: Connection timed out', false, true],
  ["fatal: unable to access 'https://example.test/': The requested URL returned error: 403", false, false],
  ['fatal: remote error: upload-pack: not our ref', false, false],
])('tells whose fault this is: %s', (detail, machine, network) => {
  const error = new GitError('submodule', detail, 128);

  expect([isMachineFault(error), isNetworkFault(error)]).toEqual([machine, network]);
});
