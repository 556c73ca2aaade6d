import { afterAll, expect, test } from '@jest/globals';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cgroupParents } from './limits';
import { allowsHost, formatHost, parseHost } from './network/hosts';
import { unansweredHosts } from './network/unanswered';
import { filesNamedBy, programsNamedBy } from './programs';
import { seatbeltProfile } from './seatbelt';

const dir = mkdtempSync(join(tmpdir(), 'steward-rules-'));
afterAll(() => rmSync(dir, { recursive: true }));

function write(files, mode = 0o644) {
  const root = mkdtempSync(join(dir, 'tree-'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode });
  }
  return root;
}

test.each([
  [' Example.COM. ', 'example.com'],
  ['example.com:8080', 'example.com:8080'],
  ['https://user:key@npm.example.com/team/', 'npm.example.com:443'],
  ['example.com/path', 'example.com'],
  ['*.example.com:22', '*.example.com:22'],
  ['bücher.example', 'xn--bcher-kva.example'],
  ['[::1]:5432', '[::1]:5432'],
  ...['', '*.com', 'a.*.com', 'a b', 'a,b', 'a:0', 'a:70000', 'a:x', '10.0.0.0/8', '$(id)'].map((it) => [
    it,
    undefined,
  ]),
])('the host %j is read as %s', (text, expected) => {
  const host = parseHost(text);

  expect(host && formatHost(host)).toBe(expected);
});

test.each([
  ['example.com', 'example.com:443', true],
  ['example.com', 'example.com:22', false],
  ['example.com', 'www.example.com', false],
  ['*.example.com', 'a.b.example.com', true],
  ['*.example.com', 'badexample.com', false],
  ['localhost:5432', '127.0.0.1:5432', true],
  ['localhost:5432', '127.0.0.1:5433', false],
  ['*', 'example.com', true],
])('%s allows %s: %s', (allowed, host, expected) => {
  expect(allowsHost([allowed], host)).toBe(expected);
});

test.each([
  [{ noRoute: 1, turnedAway: 0 }, ['10.1.2.3:80']],
  [{ noRoute: 0, turnedAway: 1 }, ['localhost:5432', 'git.example:22']],
  [{ noRoute: 0, turnedAway: 0 }, []],
])("a host in a failure's output counts only with the kernel's %j", ({ noRoute, turnedAway }, expected) => {
  const hosts = unansweredHosts({
    output:
      'ENETUNREACH 10.1.2.3:80\n"localhost", port 5432\nlocalhost:3000\nhost git.example port 22\nat a.js:5432',
    counters: `2 Ip: InReceives OutNoRoutes Ip: 9 ${noRoute} Tcp: AttemptFails InSegs Tcp: ${turnedAway} 9`,
    allowed: [{ name: 'git.example' }],
    names: new Map([['127.128.0.1', 'git.example']]),
    listeningPorts: () => [5432],
  });

  expect(hosts.map(formatHost)).toEqual(expected);
});

test('a command is shown the scripts and programs that it names, and not its other files', () => {
  const [plain, tools] = [write({ 'my worker.js': '', token: '' }), write({ check: '' }, 0o755)];
  symlinkSync('token', join(plain, 'link.js'));

  const shown = programsNamedBy(
    `node '${plain}/my worker.js' <${plain}/token&&${tools}/check ${plain} /absent.js ${plain}/link.js`,
  );

  expect(shown).toEqual([`${plain}/my worker.js`, `${tools}/check`]);
});

test.each([
  ['max', 'user/app'],
  ['1073741824', undefined],
])("in version 2, a command's cgroup goes beside one whose memory.max is %s in %s", (max, expected) => {
  const root = write({
    'user/app/cgroup.procs': '',
    'user/app/cgroup.subtree_control': 'memory pids',
    'user/app/term/cgroup.procs': '',
    'user/app/term/memory.max': max,
  });

  expect(cgroupParents('0::/user/app/term\n', root).memory).toBe(expected && join(root, expected));
});

test("macOS's profile denies by default, lets the deeper path decide, and closes the machine's ports", () => {
  const view = [
    { kind: 'readable', path: '/opt' },
    { kind: 'writable', path: '/Users/a', from: '/opt/data/"home"' },
    { kind: 'hidden', path: '/opt/data' },
  ];

  const rules = seatbeltProfile(view, { closedPorts: [7233] }).split('\n');

  expect(rules[1]).toBe('(deny default)');
  expect(rules.filter((rule) => /^\(\w+ file-read.*(opt|Users)|remote ip/.test(rule))).toEqual([
    '(allow file-read* file-read-data (subpath "/opt"))',
    '(deny file-read-data file-write* (subpath "/opt/data"))',
    String.raw`(allow file-read* file-read-data file-write* (subpath "/opt/data/\"home\""))`,
    '(allow network-outbound (remote ip "localhost:*"))',
    '(deny network-outbound (remote ip "localhost:7233"))',
  ]);
});

test("a command's own /proc and /dev are not the runner's", () => {
  const command = 'readlink /proc/self/ns/pid /proc/self/exe; cat //proc/self/environ > /dev/stdout';

  expect([filesNamedBy(command), programsNamedBy(command)]).toEqual([[], []]);
});
