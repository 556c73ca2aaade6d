import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { freeInCgroup } from './resources';

test.each([
  ['1000', 370],
  ['max', Infinity],
])('with the limit %s, a container has %d free, counting its file cache', (limit, free) => {
  const folder = mkdtempSync(join(tmpdir(), 'steward-cgroup-'));
  const files = { max: limit, current: 950, stat: 'anon 600\nfile 330\ninactive_file 200\nactive_file 120' };
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(folder, `memory.${name}`), `${text}\n`);

  const found = freeInCgroup(folder);
  rmSync(folder, { recursive: true });

  expect(found).toBe(free);
});
