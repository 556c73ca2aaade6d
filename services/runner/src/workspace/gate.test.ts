import { afterEach, expect, jest, test } from '@jest/globals';
import { withGateWorkspace } from './gate';

afterEach(() => void jest.restoreAllMocks());

// Only on Linux does the sandbox's program come from the PATH.
(process.platform === 'linux' ? test : test.skip)(
  "with no sandbox a fork's gate fails in the end, and any other waits",
  async () => {
    jest.replaceProperty(process, 'env', { PATH: '', STEWARD_CACHE_DIR: '/nowhere' });
    const run = (untrusted: boolean, tries: number) =>
      withGateWorkspace({}, { tries, settings: { sandbox: true, untrusted } }, () =>
        Promise.reject(new Error('ran')),
      );

    await expect(run(true, 1)).rejects.toThrow('never runs without one');
    await expect(run(false, 3)).rejects.toThrow('--no-sandbox');
    expect(await run(true, 3)).toEqual({
      setup: expect.objectContaining({ failure: expect.stringContaining('only in a sandbox') }),
    });
  },
);
