import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { runCommand } from '@steward/process';
import { readConfig } from '@steward/service';
import { mirrorAndClone } from '../checkout/repository.fixture';
import { openMachine, takeSlot } from '../../host';
import { requireSandbox } from '../sandbox';
import { openSetupCache } from '../setup/cache';
import { setUp } from '../setup/setup';
import { worktreeIn } from '../worktree/layout';
import { createWorktree } from '../worktree/worktree';
import { lendCaches, trimCaches } from './caches';
import { withPackages } from './sandbox';

const releases: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(releases.splice(0).map((release) => release())));

/** A runner whose user has these files and variables. */
async function runner(files: Record<string, string> = {}, variables = {}) {
  const fixture = mirrorAndClone();
  const { dir } = fixture;
  const machine = await openMachine(readConfig({ STEWARD_DATA_DIR: join(dir, 'data') }));
  const [HOME, folder] = [join(dir, 'user'), join(dir, 'caches')];
  for (const [path, text] of Object.entries({ '.profile': '', ...files })) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), text);
  }

  async function begin(settings = {}) {
    const { slot, release } = await takeSlot(machine);
    releases.push(release);
    const [own, caches] = [mkdtempSync(join(dir, 'run-')), lendCaches(folder, slot)];
    const worktree = worktreeIn(own, { branch: 'task', agent: 'w' });
    const bare = {
      program: await requireSandbox(),
      writable: [worktree.path],
      hidden: [],
      home: join(own, 'home'),
    };
    const sandbox = await withPackages(bare, { env: {}, files: {}, ...settings }, caches, {
      HOME,
      ...variables,
    });
    const run = (command: string) => {
      mkdirSync(worktree.path, { recursive: true });
      return runCommand({
        command,
        sandbox,
        cwd: worktree.path,
        env: { HOME },
        secrets: [],
        recordsDir: machine.processes,
      });
    };
    return {
      caches,
      worktree,
      sandbox,
      release,
      run,
      output: async (command: string) => (await run(command)).output,
    };
  }

  async function output(command: string) {
    const run = await begin();
    return run.output(command).finally(run.release);
  }
  return { ...fixture, HOME, folder, begin, output };
}

(process.platform === 'linux' ? describe : describe.skip)('a sandbox with packages', () => {
  test('keeps downloads for the next run, but no settings and no installed commands', async () => {
    const { output } = await runner(
      {},
      { CARGO_HOME: '/usr/local/cargo', GOPATH: '/go', XDG_CACHE_HOME: '/cache' },
    );
    const kept = '$CARGO_HOME/registry/cache/x $GOMODCACHE/x ~/.m2/repository/x ~/.npm/_cacache/x';
    const dropped =
      '$CARGO_HOME/config.toml $CARGO_HOME/registry/src/x $GOPATH/bin/x ~/.npmrc ~/.npm/_npx/x ~/.gradle/init.d/x';

    expect(await output(`for it in ${kept} ${dropped}; do mkdir -p $(dirname $it); echo x > $it; done`)).toBe(
      '',
    );

    expect(await output(`cat ${kept}; cat ${dropped} 2>/dev/null; true`)).toBe('x\n'.repeat(4));
  });

  test('shows a fork no address with a token in it', async () => {
    const address = `https://packages.test/${'a1'.repeat(10)}/team/`;
    const { begin } = await runner(
      { '.npmrc': `registry=${address}\n` },
      { PIP_INDEX_URL: address, GOPROXY: 'https://mirror.test/go' },
    );
    const look = 'cat ~/.npmrc 2>/dev/null; echo $PIP_INDEX_URL $GOPROXY';

    expect(await (await begin({ untrusted: true })).output(look)).toBe('https://mirror.test/go\n');
    expect(await (await begin()).output(look)).toBe(
      `registry=${address}\n${address} https://mirror.test/go\n`,
    );
  });

  test("shares Cargo's cache and its lock with a run at the same time, but not Gradle's", async () => {
    const { begin } = await runner();
    const [first, second] = [await begin(), await begin()];

    await first.run('echo cargo > ~/.cargo/.package-cache; echo gradle > ~/.gradle/caches/x');

    expect(await second.output('cat ~/.cargo/.package-cache; ls ~/.gradle/caches/')).toBe('cargo\n');
  });

  test("has the user's browsers, which a run can add to and cannot replace", async () => {
    const { HOME, output } = await runner({ '.cache/ms-playwright/old/program': 'users\n' });

    await output(`cd $PLAYWRIGHT_BROWSERS_PATH; echo edited > old/program
      rm old; mkdir old new; echo runs | tee old/program new/program`);

    expect(await output('cd $PLAYWRIGHT_BROWSERS_PATH; cat old/program new/program')).toBe('users\nruns\n');
    expect(readFileSync(join(HOME, '.cache/ms-playwright/old/program'), 'utf8')).toBe('users\n');
  });

  test('a link that a run leaves in the place of a cache leads the runner nowhere', async () => {
    const { HOME, output } = await runner({
      '.rustup/toolchains/stable/rustc': 'users\n',
      'work/stable': 'mine',
    });

    await output(`cache=$(readlink $RUSTUP_HOME/toolchains); rm -r $cache; ln -s '${HOME}/work' $cache`);

    expect(await output('cat $RUSTUP_HOME/toolchains/stable/rustc')).toBe('users\n');
    expect(readFileSync(join(HOME, 'work/stable'), 'utf8')).toBe('mine');
  });

  test("reaches the user's mirror on loopback, without the user's login", async () => {
    const server = createServer(({ headers }, response) =>
      response.end(`"1.0 ${headers.authorization ?? 'anonymous'}"`),
    );
    await once(server.unref().listen(0, '127.0.0.1'), 'listening');
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const { output } = await runner({
      '.npmrc': `registry=http://${host}/\n//${host}/:_authToken=mine\ncafile=~/ca.pem\n`,
      'ca.pem': 'certificate\n',
    });

    const said = await output(`cat ~/.npmrc ~/ca.pem
      node -e 'fetch(process.argv[1]).then((it) => it.text()).then(console.log)' http://${host}/`);

    expect(said).toBe(`registry=http://${host}/\ncafile=~/ca.pem\ncertificate\n"1.0 anonymous"\n`);
  });

  test("may reach the registries of the runner's and the project's variables and copied files", async () => {
    const { begin } = await runner({}, { GOPROXY: 'https://runner.test,https://github.com/x' });

    const { sandbox } = await begin({
      env: { PIP_INDEX_URL: 'http://project.test:8080/simple' },
      files: { '.npmrc': Buffer.from('registry=https://copied.test') },
    });

    expect(sandbox.hosts?.filter((host) => /\.test|github/.test(host))).toEqual([
      'runner.test:443',
      'project.test:8080',
      'copied.test:443',
    ]);
  });

  test('a cached setup is used only with the caches that it may have filled', async () => {
    const { dir, clone, commit, folder, begin } = await runner({ '.npmrc': 'fund=false' });
    const [tree, cache] = [await commit({ a: 'a' }), openSetupCache(join(dir, 'setups'))];
    async function prepare(download: string) {
      const { worktree, caches, run, release } = await begin();
      await createWorktree(worktree, {
        target: tree,
        targetName: 'main',
        mergeTarget: false,
        borrow: clone.objects,
      });
      const settings = { setup: `echo x | tee made ~/${download}/x`, env: {}, files: {} };
      const { signal } = new AbortController();
      const { ran } = await setUp({
        checkout: worktree,
        tree,
        settings,
        cache,
        caches,
        pathIsReused: false,
        signal,
        run,
      });
      return { hasRun: ran !== undefined, release };
    }
    const [browser, jar] = ['.cache/ms-playwright', '.m2/repository'];

    expect([await prepare(browser), await prepare(browser)]).toMatchObject([
      { hasRun: true },
      { hasRun: false },
    ]);
    await trimCaches(folder, { unusedMs: Infinity, bytes: 0 });
    expect(await prepare(browser)).toMatchObject({ hasRun: true });

    const [first, second] = [await prepare(jar), await prepare(jar)];
    await first.release();
    expect([first, second, await prepare(jar)].map(({ hasRun }) => hasRun)).toEqual([true, true, false]);
  });

  test('caches that are too large or long unused go, but not from under a run', async () => {
    const { folder, begin, output } = await runner();
    const limits = { unusedMs: 3600_000, bytes: 2 ** 20 };
    const run = await begin();
    await run.run('echo small > $GOCACHE/x');
    await trimCaches(folder, limits);
    expect(await output('cat $GOCACHE/x')).toBe('small\n');

    await run.run('head -c 2000000 /dev/urandom > $GOMODCACHE/large; chmod -R a-w $GOMODCACHE');
    await trimCaches(folder, limits);
    expect([await run.output('ls $GOCACHE'), await output('ls $GOCACHE')]).toEqual(['x\n', '']);
    await run.release();
    await trimCaches(folder, limits);
    expect(existsSync(run.caches.shared)).toBe(false);

    await output('echo old > $GOCACHE/x');
    utimesSync(join(folder, 'current'), 0, 0);
    await trimCaches(folder, limits);
    expect(await output('ls $GOCACHE')).toBe('');
  });
});
