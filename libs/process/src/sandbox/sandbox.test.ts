import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  endRecordedProcesses,
  enforcedLimits,
  findSandbox,
  freePort,
  runCommand,
  startProcess,
  type CommandOptions,
  type Sandbox,
} from '../index';
import { listProcesses } from '../tree/table';

const root = mkdtempSync(join(tmpdir(), 'steward-sandbox-'));
const [cwd, home, recordsDir] = [join(root, 'state/work'), join(root, 'home'), join(root, 'records')];
const env = { HOME: home, SANDBOX_TEST: root };
afterAll(() => rmSync(root, { recursive: true }));

function write(path: string, text = 'secret') {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text, { mode: 0o755 });
}
const survivors = () => listProcesses().filter((entry) => entry.hasInEnvironment(`SANDBOX_TEST=${root}`));

const hasSandbox = (await findSandbox()).outcome === 'found';

(process.platform === 'linux' && hasSandbox ? describe : describe.skip)('under bubblewrap', () => {
  let sandbox: Sandbox;
  const run = (command: string, options: Partial<CommandOptions> = {}) =>
    runCommand({ command, cwd, env, secrets: [], recordsDir, sandbox, ...options });
  const start = (script: string) =>
    startProcess({ program: 'sh', args: ['-c', script], cwd, env, stdio: 'pipe', recordsDir, sandbox });

  beforeAll(async () => {
    const found = await findSandbox();
    if (found.outcome === 'unusable') throw new Error(found.problem);
    for (const path of [
      'state/work/own',
      'state/token',
      'state/prompt',
      'home/.ssh/key',
      'home/.cargo/credentials.toml',
    ])
      write(path);
    write('home/.cargo/bin/tool', '#!/bin/sh\necho tool\n');
    sandbox = {
      program: found.program,
      writable: [cwd],
      readable: [join(root, 'state/prompt')],
      hidden: [join(root, 'state')],
    };
  });

  test('a command sees what it is given and its toolchains, and changes only what is writable', async () => {
    const { output } = await run(
      `find '${root}' -type f | sort; tool; echo new > made; touch ~/note
      for path in ../prompt ~/.cargo/bin /usr /etc /proc/sys/kernel/hostname; do [ -w $path ] && echo writable $path; done`,
      { env: { ...env, PATH: `${home}/.cargo/bin:${home}:${root}:/usr/bin:/bin` } },
    );

    expect(output.replaceAll(root, '')).toBe('/home/.cargo/bin/tool\n/state/prompt\n/state/work/own\ntool\n');
    expect(readFileSync(join(cwd, 'made'), 'utf8')).toBe('new\n');
    expect(readdirSync(home)).toEqual(['.cargo', '.ssh']);
  });

  test('what is hidden stays so inside a folder that is shown, and links to that folder work', async () => {
    for (const path of ['tools/origin.git/HEAD', 'tools/login']) write(path);
    write('tools/plain', 'plain');
    symlinkSync('tools', join(root, 'linked'));
    const hidden = ['tools/origin.git', 'linked/login'].map((path) => join(root, path));

    const { output } = await run(`cd '${root}/linked'; cat plain login; ls origin.git`, {
      sandbox: { ...sandbox, readable: [join(root, 'linked')], hidden },
    });

    expect(output).toBe('plain');
  });

  test('it has processes of its own, and no capabilities', async () => {
    const { output } = await run('ls /proc | grep -c "^[0-9]"; grep CapEff /proc/self/status');

    expect(parseInt(output)).toBeLessThan(10);
    expect(output).toMatch(/CapEff:\s+0+\n/);
  });

  test('a home on disk lasts between commands, but for a link where a toolchain belongs', async () => {
    const options = { sandbox: { ...sandbox, home: join(root, 'own-home') } };
    await run('echo kept > ~/file; mv ~/.cargo ~/moved; ln -s /nowhere ~/.cargo', options);

    expect(await run('cat ~/file; ~/.cargo/bin/tool', options)).toMatchObject({ output: 'kept\ntool\n' });
  });

  test.each([
    ['echo out; echo err >/dev/stderr; exit 3', { exitCode: 3, output: 'out\nerr\n' }],
    ['kill -9 $$', { exitCode: 137 }],
    ['setsid sleep 600 & exit 0', { exitCode: 0 }],
  ])('`%s` ends as it does outside, and leaves nothing', async (command, result) => {
    expect(await run(command)).toMatchObject({ outcome: 'exited', ...result });
    expect(survivors()).toEqual([]);
  });

  test('a stopped command has time to clean up, and one that is late times out', async () => {
    const stop = new AbortController();
    const stopped = await run('trap "echo bye; exit" TERM; sleep 600 & echo ready; wait', {
      signal: stop.signal,
      onOutput: () => stop.abort(),
    });

    expect(stopped).toMatchObject({ outcome: 'stopped', output: 'ready\nbye\n' });
    expect(await run('sleep 600', { timeoutMs: 50 })).toMatchObject({ outcome: 'timed-out' });
    expect(survivors()).toEqual([]);
  });

  test('a sandbox that cannot be made is a fault, not a failed command', async () => {
    await expect(run('true', { cwd: join(root, 'absent') })).rejects.toThrow(
      /the sandbox could not be made: bwrap/,
    );
  });

  describe('its network', () => {
    const seen = [];
    const server = createServer((request, response) => response.end(`outside ${request.headers.host}`));
    const get = (url) =>
      `node -e "http.get('${url}', async (it) => console.log((await it.toArray()).join(''))).on('error', (error) => { console.log(error.message); process.exit(1) })"`;
    const within = (...hosts) => ({ sandbox: { ...sandbox, hosts }, onHindrance: (it) => seen.push(it) });
    let port;
    beforeAll(async () => {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      port = server.address().port;
      // As a company's proxy, through which every name leads to this server.
      server.on('connect', ({ url, headers }, socket) => {
        seen.push(`${url} ${headers['proxy-authorization']}`);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        server.emit('connection', socket);
      });
    });
    afterAll(() => server.close().closeAllConnections());

    test("has a loopback of its own, and names the machine's server that it was kept from", async () => {
      const own = `node -e "const s = http.createServer((_, r) => r.end('inside')).listen(${port}, () => fetch('http://localhost:${port}').then((it) => it.text()).then(console.log).then(() => process.exit()))"`;

      expect(await run(own, within())).toMatchObject({ output: 'inside\n', refusedHosts: [] });
      expect(await run(get(`http://127.0.0.1:${port}`), within())).toMatchObject({
        exitCode: 1,
        refusedHosts: [`127.0.0.1:${port}`],
        output: expect.stringContaining(`--allow-host 127.0.0.1:${port}`),
      });
      expect(await run(get(`http://127.0.0.1:${await freePort()}`), within())).toMatchObject({
        refusedHosts: [],
      });
    });

    test.each([['localhost:PORT'], ['*']])('reaches a port of the machine with %s', async (host) => {
      const { output } = await run(get(`http://127.0.0.1:${port}`), within(host.replace('PORT', port)));

      expect(output).toBe(`outside 127.0.0.1:${port}\n`);
    });

    test("reaches allowed names and addresses through the runner's proxy, whose password it does not see", async () => {
      process.env.http_proxy = `http://user:hunter2@127.0.0.1:${port}`;
      const hosts = within('*.steward.test', 'a.test:8080');
      const urls = ['http://deep.er.steward.test', 'http://steward.test', 'http://a.test'];
      const byName = await run(`env | grep hunter2; ${urls.map(get).join('; ')}`, hosts);
      const byAddress = await run(
        'for at in 192.0.2.7 192.0.2.8; do git ls-remote http://$at/x 2>&1 | grep -o "not valid\\|403"; done',
        within('192.0.2.7'),
      ).finally(() => delete process.env.http_proxy);

      expect(byName.output).toMatch(
        /^outside deep\.er\.steward\.test\ngetaddrinfo ENOTFOUND steward\.test\n/,
      );
      expect(byName.refusedHosts).toEqual(['steward.test', 'a.test:80']);
      expect(byAddress.refusedHosts).toEqual(['192.0.2.8']);
      const login = `Basic ${btoa('user:hunter2')}`;
      expect(seen).toEqual(
        expect.arrayContaining([
          `deep.er.steward.test:80 ${login}`,
          `192.0.2.7:80 ${login}`,
          'The sandbox refused steward.test. To allow it: steward project set --allow-host steward.test',
        ]),
      );
    });

    test('says why an allowed host could not be reached', async () => {
      const closed = `127.0.0.1:${await freePort()}`;

      expect(await run(get(`http://${closed}`), within(closed))).toMatchObject({
        output: expect.stringContaining(`could not connect the sandbox to ${closed}: ECONNREFUSED`),
        refusedHosts: [],
      });
    });

    test('publishes a port to the machine', async () => {
      const publish = await freePort();
      const script = `http.createServer((_, r) => r.end('inside')).listen(${publish}, '127.0.0.1', () => console.log())`;
      const how = { cwd, env, stdio: 'pipe', recordsDir, sandbox, publish };
      const { child, endAll } = await startProcess({ program: 'node', args: ['-e', script], ...how });
      await once(child.stdout, 'data');

      const answers = [1, 2, 3].map(async () => (await fetch(`http://127.0.0.1:${publish}`)).text());

      expect(await Promise.all(answers).finally(endAll)).toEqual(['inside', 'inside', 'inside']);
    });
  });

  test('a command is held to the limits that this machine can enforce, and is told of them', async () => {
    const options = { sandbox: { ...sandbox, limits: { memoryMb: 200, processes: 40 } } };

    const greedy = await run(`node -e "Buffer.alloc(400e6, 1)"`, options);
    const fertile = await run('for n in $(seq 60); do sleep 600 & done', options);

    expect({
      memoryMb: greedy.output.includes('its limit of 200 MB'),
      processes: /fork/i.test(fertile.output),
    }).toEqual(enforcedLimits());
  });

  test('a program talks through pipes, and is ended from its record after its parent is gone', async () => {
    const { child, endAll } = await start('read line; env -i setsid sleep 600 & echo "got $line"; wait');
    child.stdin!.write('hello\n');
    expect(String(await once(child.stdout!, 'data'))).toBe('got hello\n');
    child.kill('SIGKILL');
    await once(child, 'exit');
    const closed = once(child.stdout!, 'close');
    expect(survivors()).not.toEqual([]);

    await endRecordedProcesses(recordsDir);

    await closed;
    expect(survivors()).toEqual([]);
    await endAll();
  });
});
