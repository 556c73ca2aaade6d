import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { capture, resultOf, snapshotOf } from '../worktree/capture';
import { worktreeIn } from '../worktree/layout';
import { createWorktree } from '../worktree/worktree';
import { mirrorAndClone, sh } from './repository.fixture';

let sessions = 0;

async function begin({ dir, mirror, clone, remote }, target, { targetName = 'main', commit = target } = {}) {
  const worktree = worktreeIn(join(dir, `session-${++sessions}`), { branch: 'agent/w/t-1', agent: 'w' });
  const start = await createWorktree(worktree, {
    target,
    targetName,
    commit,
    mergeTarget: false,
    borrow: clone.objects,
    tags: await clone.tags(),
  });
  const state = () => capture(worktree, { start, secretPaths: [] });
  return {
    run: (script) => sh(worktree.path, script),
    files: async () =>
      worktree.ask([
        'ls-tree',
        '--format=%(objectmode) %(path)',
        await resultOf(worktree, await state(), 'Work'),
      ]),
    snapshot: async () => {
      const id = await snapshotOf(worktree, await state());
      sh(worktree.path, `git push -q ${mirror} ${id}:refs/steward/work`);
      await clone.fetch(remote, [id]);
      return id;
    },
  };
}

// This can only fail where TMPDIR ignores case, as it does on macOS.
test('a rename of case only leaves one name, in a later session too', async () => {
  const project = mirrorAndClone();
  const base = await project.commit({ readme: 'a' });
  const first = await begin(project, base);

  first.run('git mv readme README');
  const second = await begin(project, base, { commit: await first.snapshot() });

  expect([await first.files(), await second.files()]).toEqual(['100644 README', '100644 README']);
});

test.each(['agent', 'agent/w', 'größe/1.x'])('a session can start from the target %s', async (targetName) => {
  const project = mirrorAndClone();
  const base = await project.commit({ a: 'a' });

  const { run } = await begin(project, base, { targetName });

  expect(run(`git branch --show-current; git rev-parse origin/${targetName}`)).toBe(`agent/w/t-1\n${base}`);
});

test("a tag that is named like the target does not take the target's place", async () => {
  const project = mirrorAndClone();
  await project.commit({ a: 'old' });
  sh(project.mirror, 'for name in main origin/main v1; do git tag $name; done');
  const base = await project.commit({ a: 'new' });

  const { run } = await begin(project, base);

  expect(run('git rev-parse main origin/main; git tag')).toBe(`${base}\n${base}\nv1`);
});

test('the history of a shallow origin can be read as far as it goes', async () => {
  const project = mirrorAndClone();
  sh(project.mirror, 'for n in 1 2 3; do git commit -q --allow-empty -m $n; done');
  sh(project.dir, `git clone -q --bare --depth=2 file://${project.mirror} shallow.git`);
  const base = sh(project.mirror, 'git rev-parse HEAD');
  await project.clone.fetch({ url: join(project.dir, 'shallow.git'), access: {} }, [base]);

  const { run } = await begin(project, base);

  expect(run('git log --format=%s')).toBe('3\n2');
});

// This too can only fail where TMPDIR ignores case.
test('files whose names differ only in case are no part of a change that leaves them alone', async () => {
  const project = mirrorAndClone();
  const base = sh(
    project.mirror,
    `for name in NOTES notes; do printf '100644 blob %s\\t%s\\n' $(echo $name | git hash-object -w --stdin) $name; done > list
     git commit-tree -m Both $(git mktree < list)`,
  );
  await project.clone.fetch(project.remote, [base]);
  const { run, snapshot } = await begin(project, base);

  run('echo 1 > one; git add -A; git commit -qm One; echo 2 > two');

  expect(sh(project.mirror, `git diff-tree --name-only ${base} ${await snapshot()}`)).toBe('one\ntwo');
});
