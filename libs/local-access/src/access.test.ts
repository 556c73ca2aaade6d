import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from '@jest/globals';
import { compareBuilds, loginPath, stackFinder } from '.';

const home = mkdtempSync(join(tmpdir(), 'steward-access-'));
const [team, local] = ['https://team.test', '127.0.0.1:7420'];
const logIn = () => writeFileSync(loginPath(home), JSON.stringify({ address: team, token: 'kept' }));

beforeEach(() => {
  writeFileSync(join(home, 'address'), local);
  writeFileSync(join(home, 'token'), 'admin');
  logIn();
});
afterAll(() => rmSync(home, { recursive: true }));

test.each([
  [{}, team, 'kept'],
  [{ address: '', token: '' }, team, 'kept'],
  [{ token: 'given' }, team, 'given'],
  [{ address: 'other.test:1', token: 'given' }, 'other.test:1', 'given'],
  [{ address: 'https://TEAM.test:443/' }, team, 'kept'],
  [{ address: `http://${local}/` }, local, 'admin'],
  ...['team.test:443', 'http://team.test', 'https://team.test:8443', 'https://team.test@other.test'].map(
    (address) => [{ address }, address, undefined],
  ),
])('when logged in, %j goes to %s with the token %s', (given, address, token) => {
  const found = stackFinder(home, given)();

  expect([found.address, found.token]).toEqual([address, token]);
});

test('a program that is running stays with its stack through a logout and a login', () => {
  const onTeam = stackFinder(home, {});
  rmSync(loginPath(home));
  const onLocal = stackFinder(home, {});
  expect(onTeam().address).toBe(team);

  logIn();
  writeFileSync(join(home, 'address'), '127.0.0.1:7421');
  expect(onLocal()).toMatchObject({ address: '127.0.0.1:7421', token: 'admin' });
});

test.each(['', 'null', '{"token": "kept'])('the login %j is damaged, and not taken for none', (text) => {
  writeFileSync(loginPath(home), text);

  expect(() => stackFinder(home, {})).toThrow('is damaged');
});

test.each([
  ['0.9.0', 'a', 'older'],
  ['0.10.0-rc.1', 'a', 'older'],
  ['0.10.0', 'a', 'same'],
  ['0.10.0', 'b', 'rebuilt'],
  ['0.10.1-rc.1', 'a', 'newer'],
  ['1.0.0', 'a', 'newer'],
])('beside 0.10.0, %s (build %s) is %s', (version, id, relation) => {
  expect(compareBuilds({ version, id }, { version: '0.10.0', id: 'a' })).toBe(relation);
});
