import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { chainBuilder } from '../chain/chain';
import { survey } from '../projects/survey';
import { changeOf, newFolder, repositoryAt, squash } from '../repository.fixture';
import { isSameRepository } from './address';
import { land } from './land';
import { locateSource } from './source';

afterEach(() => {
  delete process.env.GIT_CONFIG_GLOBAL;
});

const PRELUDE = `
  top=$PWD
  global() { git config --global "$@"; }
  clone() { git clone -q "$@" "file://$top/up.git" clone; cd clone; }
  alone() { clone "$@"; git remote remove origin; }
  hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\n%s\\n' "$2" > "$1"; chmod +x "$1"; }`;

// `ssh` stands in for a connection: it runs the remote command here, if it is given the right key.
const SEED = `
  hook ssh 'test "$1" = right-key || exit 255; for last; do :; done; cd "$(dirname "$0")"; exec sh -c "$last"'
  global user.name User; global user.email user@example.test; global ssh.variant simple; global init.templateDir ''
  git init -q -b main seed; cd seed; mkdir src
  for n in 1 2; do echo $n > src/a; git add .; git commit -qm $n; done; cd ..
  git clone -q --bare seed up.git; git -C up.git remote remove origin; git -C up.git config uploadpack.allowFilter true
  cp -R up.git fork.git`;

function sh(top, script) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: join(top, 'global') };
  const args = ['-ec', `${PRELUDE}\n{ ${script}\n} >&2; pwd`];
  return execFileSync('sh', args, { cwd: top, env, stdio: 'pipe' }).toString().trim();
}

const seed = newFolder();
beforeAll(() => void sh(seed, SEED));

/** Runs a script beside the repositories `up.git` and `fork.git`. It ends in the folder that `init` is given. */
function prepare(script) {
  const top = newFolder();
  cpSync(seed, top, { recursive: true });
  process.env.GIT_CONFIG_GLOBAL = join(top, 'global');
  return { top, folder: sh(top, script) };
}

async function init(source, given = {}) {
  return survey(newFolder(), await locateSource(source, given), { test: 'true', ...given });
}

async function landOn({ origin, target, targetCommit: base }) {
  const commit = await repositoryAt(origin.mirror.directory).commit('change', [base], { landed: 'yes' });
  const [link] = await chainBuilder(origin.mirror)(squash, base, [changeOf(commit)]);
  return land(origin, { target, base, tip: link.commit, tree: link.tree });
}

async function expectLanding(script, where, { target = 'main', origin = '' } = {}) {
  const { top, folder } = prepare(script);
  const project = await init(folder, origin ? { origin: join(top, origin) } : {});

  expect(await landOn(project)).toEqual({ outcome: 'landed', detail: '' });

  const has = (name) =>
    repositoryAt(join(top, name))
      .files(`refs/heads/${target}`)
      .then(
        (files) => files.includes('landed'),
        () => false,
      );
  const places = [...new Set(['up.git', 'fork.git', where])];
  expect(await Promise.all(places.map(has))).toEqual(places.map((name) => name === where));
  await project.origin.fetch();
  await project.origin.show(target);
  return top;
}

const FORK = 'git remote add fork "$top/fork.git"';
const OVER_SSH = 'clone; git remote set-url origin localhost:up.git';

describe('work lands where git would push it', () => {
  test.each([
    ['a shallow clone of one branch', 'clone --depth=1 --single-branch'],
    ['a partial, sparse clone', 'clone --filter=blob:none --sparse'],
    ['a clone with alternates and a detached HEAD', 'clone --reference "$top/seed"; git switch -q --detach'],
    ['a separate git folder', 'clone --separate-git-dir "$top/git"; cd src'],
    ['a linked worktree', 'clone; git worktree add -q ../linked; cd ../linked'],
    ['a worktree of a bare clone', 'clone --bare; git worktree add -q ../linked main; cd ../linked'],
    ['a submodule', 'cd seed; git -c protocol.file.allow=always submodule -q add ../up.git part; cd part'],
    ['a remote of another name', 'global clone.defaultRemoteName upstream; clone'],
    ['several remotes and no origin', `clone --origin up; ${FORK}; git switch -qc topic`],
    [
      'a target that follows another remote than origin',
      `clone --origin up; git remote add origin ../fork.git`,
    ],
    [
      'only a feature branch that is pushed to a fork',
      `clone; ${FORK}; git switch -qc topic; git config branch.topic.pushRemote fork`,
    ],
    ['a global pushDefault that this clone lacks', 'clone; global remote.pushDefault fork'],
    ['a relative path without its .git', 'clone; git remote set-url origin ../up; cd src'],
    [
      'a path with a colon and a space',
      'ln -s up.git "a: b"; clone; git remote set-url origin "file://$top/a:%20b"',
    ],
    [
      "the clone's own insteadOf",
      'clone; git config "url.$top/.insteadOf" here:; git remote set-url origin here:up.git',
    ],
    [
      'a global insteadOf',
      'clone; global "url.$top/.insteadOf" here:; git remote set-url origin here:up.git',
    ],
    ["the clone's own sshCommand", `${OVER_SSH}; git config core.sshCommand "../ssh right-key"`],
    [
      'an sshCommand from includeIf',
      `${OVER_SSH}; global core.sshCommand false; git config -f ../work core.sshCommand "$top/ssh right-key"; global "includeIf.gitdir:$top/clone/.path" work`,
    ],
    [
      "the remote's own receivepack",
      `${OVER_SSH}; global core.sshCommand "$top/ssh right-key"; hook ../up.git/hooks/pre-receive 'test -n "$OWN"'; git config remote.origin.receivepack "OWN=1 git-receive-pack"`,
    ],
    [
      'a push URL by another protocol',
      'clone; global core.sshCommand "$top/ssh right-key"; git remote set-url origin https://localhost/up; git config url.localhost:up.git.pushInsteadOf https://localhost/up',
    ],
    ['safe.bareRepository', 'clone; global safe.bareRepository explicit'],
    [
      'hooks that refuse a push',
      'clone; hook .git/hooks/pre-push false; hook ../hooks/pre-push false; global core.hooksPath "$top/hooks"',
    ],
    [
      'unusual global settings',
      `clone; for pair in push.gpgSign=true push.pushOption=ci.skip push.negotiate=true push.default=nothing push.followTags=true \
        push.recurseSubmodules=only push.useForceIfIncludes=true fetch.output=compact fetch.pruneTags=true fetch.writeCommitGraph=true \
        transfer.fsckObjects=true protocol.version=0 protocol.allow=never color.ui=always core.abbrev=4 core.autocrlf=true \
        core.logAllRefUpdates=always init.defaultBranch=other init.templateDir=/nowhere log.showSignature=true submodule.recurse=true
      do global \${pair%=*} \${pair#*=}; done`,
    ],
    [
      'names like ours',
      `clone; cd ../up.git; for name in steward agent origin/main HEAD refs/steward/kept; do git update-ref refs/heads/$name main~1; done
       for name in origin/main HEAD main; do git update-ref refs/tags/$name refs/heads/main~1; done; cd ../clone`,
    ],
  ])('%s', (_, script) => expectLanding(script, 'up.git'));

  test('a fork that the target is pulled from and pushed to', () =>
    expectLanding(`clone; ${FORK}; git config branch.main.remote fork`, 'fork.git'));

  test('a fork that is named with --origin', () =>
    expectLanding('clone; git remote set-url --push origin ../fork.git', 'fork.git', {
      origin: 'fork.git',
    }));

  test('an insteadOf whose result matches it again is applied once', () =>
    expectLanding(
      `mkdir -p in/in; mv fork.git in/in; cp -R up.git fork.git; mv up.git in/fork.git; ln -s in/fork.git up.git; clone
       global core.sshCommand "$top/ssh right-key"; global url.localhost:in/.insteadOf localhost:; git remote set-url origin localhost:fork.git`,
      'up.git',
    ));

  test.each(['größe/1\u00a0x', 'agent', 'origin/main'])('the target %s', (target) =>
    expectLanding(`git -C up.git branch -m main '${target}'; clone`, 'up.git', { target }),
  );
});

describe('work lands in the repository itself', () => {
  test.each([
    ['a bare one under safe.bareRepository', 'global safe.bareRepository explicit; clone --bare; cd refs'],
    ['a mirror', 'clone --mirror'],
    ['a shallow one', 'alone --depth=1'],
    ['one with alternates and a detached HEAD', 'alone --reference "$top/seed"; git switch -q --detach'],
    ['one with replace refs', 'alone; git replace --graft main'],
  ])('%s', (_, script) => expectLanding(script, 'clone'));

  test.each([
    ['a separate git folder', 'alone --separate-git-dir "$top/git"'],
    ['a sparse checkout', 'alone --sparse'],
    ['tags called HEAD and main', 'alone; git update-ref refs/tags/HEAD main~1; git tag main main~1'],
    [
      'hooks that fail',
      'alone; for name in post-merge reference-transaction; do hook .git/hooks/$name false; done',
    ],
    [
      'unusual settings',
      `alone; for pair in protocol.allow=never protocol.version=0 merge.ff=false merge.verifySignatures=true safe.bareRepository=explicit \
        branch.main.mergeOptions=--squash; do global \${pair%=*} \${pair#*=}; done`,
    ],
  ])('and its files, with %s', async (_, script) => {
    const top = await expectLanding(script, 'clone');

    expect(readFileSync(join(top, 'clone/landed'), 'utf8')).toBe('yes');
  });
});

test.each([
  [
    'a push URL of a fork',
    'clone; git remote set-url --push origin ../fork.git',
    /pulls main from .*up.git \(origin\) but pushes it to ..\/fork.git.*--origin/,
  ],
  [
    'a push URL that turns pushes off',
    'clone; git remote set-url --push origin no_push',
    /pushes it to no_push/,
  ],
  [
    'remote.pushDefault',
    `clone; ${FORK}; git config remote.pushDefault fork`,
    /pushes it to .*fork.git \(fork\)/,
  ],
  [
    "the target's pushRemote",
    `clone; ${FORK}; git config branch.main.pushRemote fork; git switch -qc topic`,
    /pushes it to .*fork.git/,
  ],
  [
    'several URLs',
    'clone; git remote set-url --add origin ../fork.git',
    /up.git \(origin\) and ..\/fork.git/,
  ],
  [
    'a global pushInsteadOf',
    'clone; global "url.$top/fork.pushInsteadOf" "file://$top/up"',
    /pushes it to .*fork.git/,
  ],
  [
    'a pushInsteadOf that only the clone overrides',
    'clone; git remote set-url origin "$top/up.git"; git config remote.origin.pushurl "$top/up.git"; global "url.$top/fork.pushInsteadOf" "$top/up"',
    /outside that clone/,
  ],
  [
    'a password in the push URL',
    'clone; git remote set-url --push origin https://me:secret@localhost/fork',
    /pushes it to https:\/\/localhost\/fork /,
  ],
  [
    'pushes for review',
    'clone; git config remote.origin.push HEAD:refs/for/main',
    /remote.origin.push is "HEAD:refs\/for\/main"/,
  ],
  [
    'remotes of which the target follows none',
    `clone --origin up; ${FORK}; git branch -q --unset-upstream`,
    /the remotes up, fork, and main follows none/,
  ],
  [
    'a default branch with a remote of its own',
    `git -C up.git branch -m main next; git -C up.git branch main; clone; git remote set-head origin -d; git branch -q main origin/main; ${FORK}; git config branch.next.remote fork`,
    /default branch next goes to .*fork.git. Give --target/,
  ],
  [
    'a remote helper',
    'clone; git remote set-url origin codecommit::eu-west-1://app',
    /remote helper git-remote-codecommit/,
  ],
  ["a remote's vcs", 'clone; git config remote.origin.vcs hg', /remote helper git-remote-hg/],
  [
    'a bundle',
    'git -C seed bundle create ../all.bundle --all; git clone -q all.bundle clone; cd clone',
    /all.bundle is a file, such as a bundle/,
  ],
  [
    'a remote that is a folder of another repository',
    'clone; git remote set-url origin ../seed/src',
    /src is not a git repository/,
  ],
  ['a bare partial clone', 'clone --bare --filter=blob:none', /is a partial clone/],
  ['grafts', 'alone; mkdir .git/info; git rev-parse main > .git/info/grafts', /has grafts/],
  [
    'a main worktree that cannot be found',
    'alone --separate-git-dir "$top/git"; git worktree add -q ../linked; cd ../linked',
    /main is checked out in a folder that .* does not name/,
  ],
])('init refuses %s, with the cause', async (_, script, cause) => {
  await expect(init(prepare(script).folder)).rejects.toMatchObject({
    name: 'InvalidInputError',
    message: expect.stringMatching(cause),
  });
});

test('a URL is refused if a global rule sends its pushes to another repository', async () => {
  prepare('global url.https://localhost/fork.pushInsteadOf https://localhost/up');

  await expect(locateSource('https://localhost/up')).rejects.toThrow(
    'makes it push to https://localhost/fork',
  );
});

test("the origin's hooks run, and its refusal is quoted without colours", async () => {
  const { top, folder } = prepare(
    `clone; global color.ui always; global color.remote always; hook ../up.git/hooks/pre-receive 'touch ran; echo "error: frozen"; false'`,
  );

  expect(await landOn(await init(folder))).toEqual({
    outcome: 'rejected',
    detail: 'main: pre-receive hook declined\nremote: error: frozen',
  });
  expect(existsSync(join(top, 'up.git/ran'))).toBe(true);
});

test.each([
  ['https://Example.test/team/app.git/', 'git@example.test:team/app', true],
  ['https://example.test/team/app', 'ssh://git@example.test:2222/team/app.git', true],
  ['https://example.test/team/app', 'https://example.test/me/app', false],
  ['http://example.test:1/app', 'http://example.test:2/app', false],
  ['git@example.test:app', 'git@other.test:app', false],
  ['/srv/app.git', '/srv/app', false],
])('%s is the same repository as %s: %s', (first, second, same) => {
  expect(isSameRepository(first, second)).toBe(same);
});
