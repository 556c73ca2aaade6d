import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { fitDataToServer } from './temporal-data';

const root = mkdtempSync(join(tmpdir(), 'steward-temporal-'));
const said = (version: string) => `CLI 1.0.0 (Server ${version}, UI 2.0.0)\n`;
afterAll(() => rmSync(root, { recursive: true }));

test.each([
  ['the noted version', '1.31.0', said('1.27.0'), 'temporal'],
  ['another than the noted version', '1.30.0', said('1.31.0'), 'temporal.before'],
  ['the version that was last logged', '', said('1.27.0') + said('1.31.0'), 'temporal'],
  ['another than was last logged', '', said('1.27.0'), 'temporal.before'],
])('with %s, the database ends in its place', (_, noted, log, place) => {
  const at = mkdtempSync(join(root, 'home-'));
  mkdirSync(join(at, 'temporal'));
  for (const [name, text] of Object.entries({
    'temporal/temporal.db': '',
    'temporal/server-version': noted,
    log,
  }))
    writeFileSync(join(at, name), text);

  fitDataToServer(join(at, 'temporal'), said('1.31.0'), join(at, 'log'));

  expect(['temporal', 'temporal.before'].filter((it) => existsSync(join(at, it, 'temporal.db')))).toEqual([
    place,
  ]);
});
