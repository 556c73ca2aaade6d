import { expect, test } from '@jest/globals';
import { newRepository } from '../repository.fixture';
import { readCloneSettings } from './clone-settings';

test.each(['lfs.url', 'remote.origin.lfsurl'])(
  "a clone's %s names the server of its large files",
  async (key) => {
    const [origin, server] = ['https://example.test/shop.git', 'https://files.example.test/shop'];
    const clone = await newRepository({ a: 'a' }, { bare: false });
    await clone.git('remote', 'add', 'origin', origin);
    await clone.git('config', key, server);
    await clone.git('config', 'lfs.fetchexclude', '*');

    expect((await readCloneSettings(clone.dir, origin)).config).toEqual({ 'lfs.url': [server] });
  },
);
