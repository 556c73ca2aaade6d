import { expect, test } from '@jest/globals';
import { createCipher, validate } from '@steward/service';
import { defaults, type ProjectRecord } from '../projects/project';
import { applySettings, settingsChange } from '../projects/settings';
import { gateDigest, runSettings } from './run-settings';
import { withValue, type Purpose } from './vault';

const cipher = createCipher('k'.repeat(32));
const blank: ProjectRecord = {
  _id: 'p-1',
  cluster: 'default',
  origin: '/app',
  settings: { ...defaults, name: 'app', target: 'main', test: 'true', setup: '' },
  sealed: [],
  targetCommit: '',
  createdAt: new Date(),
  outbox: [],
};
const set = (change: object, project = blank) =>
  applySettings(cipher, project, validate(settingsChange, change));
const withSecret = (project: ProjectRecord, name: string, purpose: Purpose) =>
  withValue(cipher, project, { kind: 'secret', name, purposes: [purpose] }, name.toLowerCase());

test('a run is given the secrets of its purpose, and never those of the forge', () => {
  const project = withSecret(
    withSecret(set({ env: { CI: 'true', URL: 'long-enough' } }), 'G', 'gate'),
    'F',
    'forge',
  );

  const { env, masked } = runSettings(cipher, project, 'gate');

  expect(env).toEqual({ CI: 'true', URL: 'long-enough', G: 'g' });
  expect(masked).toEqual(['long-enough', 'g']);
});

test.each([
  ['# a comment here\nPORT=3000\r\nexport KEY="quoted value" # why\nEMPTY_VALUE=', ['quoted value']],
  ['DB=postgres://me:password1@db/app', ['postgres://me:password1@db/app', 'password1']],
  ['{\n"key": "first-line\\nsecond-line", "n": 1\n}', ['first-line', 'second-line']],
  ['production:\n  token: yaml-value', ['yaml-value']],
  ['//registry.example.test/:_authToken=npm-value', ['npm-value']],
  ['machine example.test login me password netrc-value', ['netrc-value']],
  ['BINARY=a\0b\nKEY=beside-a-nul', ['beside-a-nul']],
  ['c2VjcmV0IGtleQ==\n', ['c2VjcmV0IGtleQ==']],
])('masks the values in %j', (content, masked) => {
  expect(runSettings(cipher, set({ copy: { file: Buffer.from(content) } }), 'agent').masked).toEqual(masked);
});

test('the digest changes with what a gate sees, and with nothing else', () => {
  const project = set({ env: { A: '1' } });
  const same = [set({ env: { A: '1' }, paused: true }, project), withSecret(project, 'S', 'agent')];
  const changed = [
    set({ env: { A: '2' } }, project),
    set({ setup: 'x' }, project),
    withSecret(project, 'S', 'gate'),
  ];

  expect(new Set([project, ...same].map(gateDigest)).size).toBe(1);
  expect(new Set([project, ...changed].map(gateDigest)).size).toBe(4);
});

test('under another key a value is refused by name, and can be set again', () => {
  const other = createCipher('o'.repeat(32));
  const project = set({ env: { A: '1' } });

  expect(() => runSettings(other, project, 'gate')).toThrow('p-1/env/A cannot be decrypted');
  expect(runSettings(other, applySettings(other, project, { env: { A: '1' } }), 'gate').env).toEqual({
    A: '1',
  });
});

test('reserved names, and paths outside the repository or inside .git, are refused', () => {
  for (const name of ['STEWARD_TOKEN', 'PORT', 'TMPDIR'])
    expect(() => set({ env: { [name]: 'x' } })).toThrow('is reserved');
  for (const path of ['../x', '/etc/x', 'a/../../x', '.git/config', 'a/.GIT/x']) {
    expect(() => set({ copy: { [path]: Buffer.from('x') } })).toThrow('inside the repository');
  }
});
