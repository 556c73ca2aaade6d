import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { land } from '../origin/land';
import { trackOrigin } from '../origin/origin';
import { newFolder, newProject, newRepository, repositoryAt } from '../repository.fixture';
import { syncTaskBranch } from '../work/branches';
import { checkMirror } from './check';
import { keep } from './keep';
import { maintain } from './maintenance';
import { createMirror, openMirror } from './mirror';
import { writeRefs } from './refs';

const BRANCH = 'agent/w/t-1-work';
const HELPERS = `
  loose() { echo objects/$(git rev-parse "$1" | sed 's,..,&/,'); }
  empty() { rm -f "$1"; : > "$1"; }
  cut() { head -c "$2" "$1" > cut; mv -f cut "$1"; }
  spoil() { chmod u+w "$1"; printf spoilt | dd of="$1" bs=1 seek="$2" conv=notrunc 2>/dev/null; }
  offset() { git show-index < objects/pack/*.idx | sed -n "s/ $(git rev-parse "$1").*//p"; }
  pack() { git gc -q; }`;

/** A mirror that holds a task branch, a snapshot and a kept commit, none of which the origin has. */
async function withWork() {
  const project = await newProject({ a: 'a', b: 'b' });
  const { mirror, inMirror, origin, base } = project;
  await origin.fetch();
  const [onBranch, snapshot, kept] = [
    await inMirror.commit('scratch', [base], { 'on-branch': 'on the branch' }),
    await inMirror.commit('scratch', [base], { snapshot: 'in the snapshot' }),
    await inMirror.commit('scratch', [base], { kept: 'only kept' }),
  ];
  await writeRefs(mirror, [['refs/heads/scratch'], ['refs/steward/work/t-2/1', snapshot]]);
  await syncTaskBranch(mirror, () => Promise.resolve({ branch: BRANCH, commit: onBranch }));
  await keep(mirror, [kept]);
  await keep(mirror, [base]);
  const env = { PATH: process.env.PATH, GIT_DIR: '.', GIT_CONFIG_GLOBAL: '/dev/null' };
  const sh = (script) =>
    execFileSync('sh', ['-ec', `${HELPERS}\n${script}`], {
      cwd: mirror.directory,
      env,
      stdio: 'pipe',
    }).toString();
  return {
    ...project,
    moveOf: (commit) => project.moveOf(commit),
    onBranch,
    kept,
    sh,
    /** Whatever no ref holds is pruned first. */
    work: () =>
      sh(`git reflog expire --expire=all --all; git gc -q --prune=now; git fsck --no-dangling
          git show ${BRANCH}:on-branch refs/steward/work/t-2/1:snapshot ${kept}:kept`),
  };
}

const ALL_WORK = 'on the branchin the snapshotonly kept';

test.each([
  ['an empty blob', 'empty $(loose origin/main:a)'],
  ['an empty tree', 'empty $(loose origin/main:)'],
  ['an empty commit', 'empty $(loose origin/main)'],
  ['a corrupt blob', 'spoil $(loose origin/main:a) 8'],
  ["another object's content", 'cp -f $(loose origin/main:b) $(loose origin/main:a)'],
  ['a missing tree', 'rm -f $(loose origin/main:)'],
  ['a lost link in the line of kept commits', 'empty $(loose refs/steward/kept~1)'],
  ['a pack without its end', 'pack; cut objects/pack/*.pack $(($(wc -c < $(ls objects/pack/*.pack)) - 10))'],
  ['a pack that is corrupt in the middle', 'pack; spoil objects/pack/*.pack $(($(offset origin/main) + 20))'],
  ['an index that is cut short', 'pack; cut objects/pack/*.idx 100'],
  ['a missing index', 'pack; rm -f objects/pack/*.idx'],
  ['a corrupt commit graph', 'pack; spoil objects/info/commit-graph 0'],
  ['empty refs', 'for ref in $(find refs -type f); do empty $ref; done'],
  ['packed refs that are cut short', 'pack; cut packed-refs 120'],
  ['empty packed refs', 'pack; empty packed-refs'],
  ['no refs folder', 'rm -r refs'],
  ['an empty HEAD and configuration', 'empty HEAD; empty config'],
  ['stale locks', 'mkdir -p refs/remotes/origin; touch refs/remotes/origin/main.lock refs/steward/kept.lock'],
])('a mirror with %s lands the next change, and keeps the work that only it holds', async (_, damage) => {
  const { origin, mirror, remote, branch, moveOf, sh, work } = await withWork();
  const change = await branch({ a: 'changed' });

  sh(damage);

  const move = await mirror.guard.retry(() => moveOf(change));
  expect(await land(origin, move)).toMatchObject({ outcome: 'landed' });
  expect(await remote.git('show', 'main:a', 'main:b')).toBe('changedb');
  expect((await checkMirror(mirror))?.ok).not.toBe(false);
  expect(work()).toBe(ALL_WORK);
});

test('a sound mirror is left as it is, and one that the check has mended says so', async () => {
  const { mirror, sh } = await withWork();
  expect(await checkMirror(mirror)).toBeUndefined();
  expect(existsSync(join(mirror.directory, 'damaged'))).toBe(false);

  const file = sh('loose origin/main:b; empty $(loose origin/main:b)').trim();

  expect(await checkMirror(mirror)).toEqual({
    ok: true,
    detail: `the mirror was damaged, and is mended: ${file}`,
  });
  expect(sh('git show origin/main:b')).toBe('b');
});

test('maintenance does not prune work whose refs have vanished in silence', async () => {
  const { mirror, sh, work } = await withWork();
  sh('pack; rm packed-refs');

  await maintain(await openMirror(mirror.directory), () => Promise.resolve(false));

  expect(work()).toBe(ALL_WORK);
});

test.each([
  ['file', `${BRANCH}:on-branch`],
  ['commit', BRANCH],
])(
  "a task's lost %s is named, holds up nothing else, and comes back with a push to the origin",
  async (_, lost) => {
    const { origin, mirror, remote, branch, moveOf, sh, onBranch } = await withWork();
    const copy = repositoryAt(newFolder());
    await copy.git('clone', '--bare', '--no-local', mirror.directory, '.');
    sh(`empty $(loose ${lost})`);

    const { ok, detail } = await checkMirror(mirror);

    expect([ok, detail.split('\n').slice(1, -1)]).toEqual([false, [`  ${onBranch}  the branch ${BRANCH}`]]);
    expect(await land(origin, await moveOf(await branch({ c: 'c' })))).toMatchObject({ outcome: 'landed' });
    expect((await checkMirror(mirror)).ok).toBe(false);
    await copy.git('push', remote.dir, `${onBranch}:refs/heads/rescue`);
    expect((await checkMirror(mirror)).ok).toBe(true);
    expect(sh(`git show ${onBranch}:on-branch`)).toBe('on the branch');
  },
);

test('a repair waits for an origin that cannot be reached, and says so', async () => {
  const { mirror, remote, sh, work } = await withWork();
  sh('empty $(loose origin/main:a)');
  renameSync(remote.dir, `${remote.dir}.away`);

  await expect(mirror.git(['cat-file', 'blob', 'origin/main:a'])).rejects.toThrow(
    /is damaged \(objects\/.*cannot be reached/,
  );

  renameSync(`${remote.dir}.away`, remote.dir);
  await mirror.guard.mend('refs');
  expect(work()).toBe(ALL_WORK);
});

test.each(['', '^{tree}'])('a candidate%s that is lost before it lands is built again', async (part) => {
  const { origin, branch, chain, remote, base, sh } = await withWork();
  const change = await branch({ c: 'c' });
  await remote.commit('main', [base], { d: 'd' });
  const tip = await remote.git('rev-parse', 'main');
  const build = async () => {
    const [link] = await chain(tip, [change]);
    return { target: 'main', base: tip, tip: link.commit, tree: link.tree };
  };
  const move = await build();
  sh(`empty $(loose ${move.tip}${part})`);

  expect(await land(origin, move)).toMatchObject({ outcome: 'target_moved' });
  expect(await land(origin, await build())).toMatchObject({ outcome: 'landed' });
});

test('a lock that a running command holds is left alone', async () => {
  const { mirror, base, sh } = await withWork();
  const holder = mirror.start(['update-ref', '--stdin']);
  holder.stdin.write(`start\nupdate refs/steward/held ${base}\nprepare\n`);
  let said = '';
  for await (const chunk of holder.stdout.iterator({ destroyOnReturn: false }))
    if ((said += chunk).includes('prepare: ok')) break;

  const mending = mirror.guard.mend('refs');
  await mirror.git(['fsck']);
  holder.stdin.end('commit\n');
  holder.stdout.resume();
  await mending;

  expect(sh('git rev-parse refs/steward/held').trim()).toBe(base);
});

test('refs that differ only in case are kept apart where the file system ignores it', async () => {
  const remote = await newRepository({ a: 'a' });
  const other = await remote.commit('main', [remote.base], { b: 'b' });
  const setRefs = (refs) =>
    remote.write(
      'packed-refs',
      Object.entries(refs)
        .map(([ref, id]) => `${id} refs/${ref}\n`)
        .join(''),
    );
  setRefs({
    'heads/Fix/one': other,
    'heads/a/X': remote.base,
    'heads/a/x': other,
    'heads/fix/two': other,
    'tags/V1': remote.base,
    'tags/v1': other,
  });
  const { directory } = await createMirror(newFolder());
  // Elsewhere this is all that tells such a file system apart.
  mkdirSync(join(directory, 'OBJECTS'), { recursive: true });
  const origin = await trackOrigin(await openMirror(directory), {
    url: remote.dir,
    credentials: () => Promise.resolve({}),
  });
  const sync = async () => {
    await origin.fetch();
    await origin.show('main');
    return repositoryAt(directory).git('show-ref', '--heads', '--tags');
  };

  expect(await sync()).toBe(await remote.git('show-ref'));
  setRefs({ 'heads/a/X': other, 'heads/fix': remote.base, 'tags/v1': other });
  expect(await sync()).toBe(await remote.git('show-ref'));
  expect([...origin.tips().keys()]).toEqual(['a/X', 'fix', 'main']);
  const loose = readdirSync(join(directory, 'refs'), { recursive: true, withFileTypes: true });
  expect(loose.filter((entry) => entry.isFile())).toEqual([]);
});
