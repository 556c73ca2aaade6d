import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { copyCommand } from './files';
import { makeTmpdir, removeShortTmpdirs } from './short-tmp';

const root = mkdtempSync('/tmp/steward-');
afterAll(() => rmSync(root, { recursive: true }));

test("only a deep home's TMPDIRs are made elsewhere, and its next start removes them and no other's", async () => {
  const [deep, other] = [join(root, 'é'.repeat(20)), join(root, 'x'.repeat(100))];
  mkdirSync(deep);
  const made = await Promise.all([root, deep, other].map((tmp) => makeTmpdir(tmp, 0)));

  await removeShortTmpdirs(deep);

  expect(dirname(made[0]!)).toBe(root);
  expect(made.map(existsSync)).toEqual([true, false, true]);
  await removeShortTmpdirs(other);
});

test("macOS copies with its own cp, and none of GNU's flags", () => {
  expect(copyCommand('darwin')).toEqual(['/bin/cp', '-Rpc']);
});
