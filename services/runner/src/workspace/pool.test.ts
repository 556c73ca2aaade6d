import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createLogger } from '@steward/service';
import { originRefs } from './checkout/repository';
import { mirrorAndClone, sh } from './checkout/repository.fixture';
import { CheckoutError, checkoutPool } from './pool';

function project() {
  const made = mirrorAndClone();
  const pool = checkoutPool(join(made.dir, 'gates'), made.clone.objects, createLogger('error'));
  async function gate(base: string, commit: string, script: string) {
    const refs = originRefs('main', base, await made.clone.tags());
    return pool
      .use(commit, ({ path }) => Promise.resolve(sh(path, script)), refs)
      .finally(() => pool.trim(0));
  }
  return { ...made, gate };
}

test("a gate sees the target at its base, and the origin's tags as they come and go", async () => {
  const { mirror, commit, gate } = project();
  const base = await commit({ a: 'a' });
  sh(mirror, 'git tag -am Release v1; git tag old');
  const script = 'git describe --abbrev=0; git tag; git diff --name-only origin/main; git rev-parse main';

  expect(await gate(base, await commit({ b: 'b' }), script)).toBe(`v1\nold\nv1\nb\n${base}`);
  sh(mirror, 'git tag -d old');
  expect(await gate(base, await commit({ c: 'c' }), 'git tag')).toBe('v1');
});

test("what a gate leaves in a submodule's folder reaches no other, even if it removes .gitmodules", async () => {
  const { dir, mirror, clone, commit } = project();
  const pool = checkoutPool(join(dir, 'reused'), clone.objects, createLogger('error'));
  sh(mirror, `mkdir sub; git update-index --add --cacheinfo 160000,${'1'.repeat(40)},sub`);
  const base = await commit({ '.gitmodules': '[submodule "sub"]\n\tpath = sub\n' });

  await pool.use(base, (checkout) => {
    sh(checkout.path, 'mkdir sub/deep; echo x >sub/deep/left; rm .gitmodules');
    // As if all of it were older than the gate's command.
    sh(checkout.path, `touch -t 209901010000 ${checkout.stamp}`);
    checkout.reusable = true;
    return Promise.resolve();
  });

  expect(await pool.use(base, ({ path }) => Promise.resolve(sh(path, 'find sub')))).toBe('sub');
  await pool.trim(0);
});

test('a commit with a file name that is too long cannot be checked out', async () => {
  const { mirror, clone, remote, commit, gate } = project();
  const base = await commit({ a: 'a' });
  const long = sh(
    mirror,
    `git commit-tree -m Long $(printf '100644 blob %s\\t${'x'.repeat(300)}' $(git rev-parse HEAD:a) | git mktree)`,
  );
  await clone.fetch(remote, [long]);

  await expect(gate(base, long, 'true')).rejects.toThrow(CheckoutError);
});
