import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { newFolder, newProject, repositoryAt } from '../repository.fixture';
import { requireRoomForPullRequests } from '../projects/update';
import { explainRejection, reach } from './access';
import { push } from './push';

test('ssh is handed the key in a private file that does not outlast the command', async () => {
  const { remote, mirror, base } = await newProject({ a: 'a' });
  const bin = repositoryAt(newFolder());
  // Stands in for the connection: it notes the key, and runs the remote command here.
  const script = `{ ls -l "$2"; cat "$2"; } > '${bin.dir}/seen'; for last; do :; done; exec sh -c "$last"`;
  bin.write('ssh', `#!/bin/sh\n${script}\n`, 0o755);
  const url = `git@localhost:${remote.dir}`;
  const path = process.env.PATH!;
  process.env.PATH = `${bin.dir}:${path}`;

  const listing = reach(mirror, { url, sshKey: 'the\r\nkey' }, ['ls-remote', url]);
  const { stdout } = await listing.finally(() => (process.env.PATH = path));

  expect(stdout).toContain(`${base}\trefs/heads/main`);
  expect(readFileSync(join(bin.dir, 'seen'), 'utf8')).toMatch(/^-rw-------.*\nthe\nkey\n$/);
  expect(readdirSync(mirror.scratch)).toEqual([]);
});

test("a branch called steward is named as what is in a pull request's way", async () => {
  const { remote, origin, base } = await newProject({ a: 'a' });
  await remote.git('branch', 'steward');
  await origin.fetch();

  const { words } = await push(origin, [{ branch: 'steward/l-1', from: '', to: base }]);

  expect(explainRejection(words)).toContain('Rename it');
  expect(() => requireRoomForPullRequests(origin, { land: 'pull-request' })).toThrow('Rename it');
  expect(() => requireRoomForPullRequests(origin, { land: 'push' })).not.toThrow();
});

test.each([
  ['GITHUB PUSH PROTECTION\n- Push cannot contain secrets', 'secret scanning'],
  ['Changes must be made through a pull request.\n- Push cannot contain secrets', 'secret scanning'],
  ['Changes must be made through a pull request.', '--land pull-request'],
  ['Commits must have verified signatures.', '--signing-key'],
  ['GITHUB PUSH PROTECTION\n- File path is restricted.', 'does not take a file'],
  ['Commit message must match a given regex pattern', 'Reword'],
  ['Cannot create ref due to creations being restricted.', 'steward/'],
  ['A rule of tomorrow', 'project check'],
])('GH013 with "%s" is read as what it is', (rule, advice) => {
  const words = `remote: error: GH013: Repository rule violations found for refs/heads/main.\nremote: - ${rule}`;

  expect(explainRejection(words).split('\n').at(-1)).toContain(advice);
});
