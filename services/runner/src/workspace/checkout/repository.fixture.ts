import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach } from '@jest/globals';
import { removeTree } from '../../host';
import { openClone } from './clone';

const folders: string[] = [];
afterEach(() => Promise.all(folders.splice(0).map(removeTree)));

export function sh(cwd: string, script: string): string {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_EDITOR: 'true' };
  return execFileSync('/bin/sh', ['-ec', script], { cwd, env, stdio: 'pipe' }).toString().trimEnd();
}

/** A repository that stands in for a mirror, and a runner's clone of it. */
export function mirrorAndClone() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steward-runner-')));
  folders.push(dir);
  const mirror = join(dir, 'mirror');
  sh(
    dir,
    'git init -q -b main mirror; cd mirror; git config user.name Test; git config user.email t@example.com',
  );
  const clone = openClone(join(dir, 'clone.git'));
  const remote = { url: mirror, access: {} };

  async function commit(files: Record<string, string>, from?: string): Promise<string> {
    if (from) sh(mirror, `git checkout -q --detach ${from}`);
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(mirror, path)), { recursive: true });
      writeFileSync(join(mirror, path), content);
    }
    const id = sh(mirror, 'git add -Af; git commit -qm Change; git rev-parse HEAD');
    await clone.fetch(remote, [id]);
    return id;
  }
  return { dir, mirror, clone, remote, commit };
}
