import { existsSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { objectPath, removeUnused, unpushedIn } from './store';

test('only an unused copy goes: not one from before the period, one that is read, or one that the origin lacks', async () => {
  const store = mkdtempSync(join(tmpdir(), 'lfs-'));
  const times = { a: [150, 150], b: [50, 50], c: [250, 150], d: [150, 150], e: [250, 250] } as const;
  const fileOf = (name: string) => objectPath(store, name.repeat(64));
  for (const [name, [read, stored]] of Object.entries(times)) {
    mkdirSync(dirname(fileOf(name)), { recursive: true });
    writeFileSync(fileOf(name), name);
    utimesSync(fileOf(name), read, stored);
  }
  mkdirSync(unpushedIn(store));
  writeFileSync(join(unpushedIn(store), 'd'.repeat(64)), '');

  await removeUnused(store, { since: new Date(100_000), before: new Date(200_000) });

  expect(Object.keys(times).filter((name) => existsSync(fileOf(name)))).toEqual(['b', 'c', 'd', 'e']);
  rmSync(store, { recursive: true });
});
