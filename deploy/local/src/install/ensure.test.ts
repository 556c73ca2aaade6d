import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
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
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cachedPath, onPath, programCache } from '@steward/process';
import type { Program } from './catalog';
import { ensureProgram } from './ensure';

const root = mkdtempSync(join(tmpdir(), 'steward-install-'));
const tools = Object.fromEntries(['tar', 'gzip'].map((tool) => [tool, onPath(tool)[0]!]));
let bin: string;
let archive: Buffer;
let published: Record<string, string | Buffer>;
let requests: string[];

const maker = createServer(({ url = '' }, response) => {
  requests.push(url);
  response.writeHead(url in published ? 200 : 404).end(published[url]);
});

const program: Program = {
  title: 'Example',
  command: 'exampled',
  versionPattern: /v([\d.]+)/,
  oldestVersion: '2.9',
  conda: 'example',
  brew: 'example',
  instructions: 'its maker',
  release() {
    const base = `http://127.0.0.1:${(maker.address() as AddressInfo).port}`;
    return { url: `${base}/example.tgz`, checksumsUrl: `${base}/SUMS`, path: 'exampled', hasTopFolder: true };
  },
};

function script(path: string, body: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}
const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');
const copies = () => readdirSync(programCache()).filter((name) => name.startsWith('exampled'));

beforeAll(async () => {
  script(join(root, 'example-2.10', 'exampled'), 'echo v2.10.1');
  execFileSync('tar', ['-czf', 'example.tgz', 'example-2.10'], { cwd: root });
  archive = readFileSync(join(root, 'example.tgz'));
  await once(maker.listen(0, '127.0.0.1'), 'listening');
});

beforeEach(() => {
  bin = mkdtempSync(join(root, 'bin-'));
  for (const [tool, path] of Object.entries(tools)) symlinkSync(path, join(bin, tool));
  Object.assign(process.env, { PATH: bin, STEWARD_CACHE_DIR: mkdtempSync(join(root, 'the cache-')) });
  published = {
    '/example.tgz': archive,
    '/SUMS': `${sha256('')}  other.tgz\n${sha256(archive)}  example.tgz\n`,
  };
  requests = [];
  for (const name of Object.keys(process.env))
    if (/_proxy$/i.test(name)) Reflect.deleteProperty(process.env, name);
});

afterAll(() => {
  maker.closeAllConnections();
  maker.close();
  rmSync(root, { recursive: true });
});

test('a usable program on PATH is taken as it is', async () => {
  const own = script(join(bin, 'exampled'), 'echo v2.9.0');

  expect(await ensureProgram(program)).toBe(own);
  expect(requests).toEqual([]);
});

test('an old one is passed over for the release, which is downloaded once however many ask', async () => {
  script(join(bin, 'exampled'), 'echo v2.8.9');

  const paths = await Promise.all([ensureProgram(program), ensureProgram(program)]);

  expect([...paths, await ensureProgram(program)]).toEqual(Array(3).fill(cachedPath(program.command)));
  expect(String(execFileSync(cachedPath(program.command)))).toBe('v2.10.1\n');
  expect(requests).toEqual(['/SUMS', '/example.tgz']);
});

test('Homebrew is asked only when the release cannot be had', async () => {
  const brewed = script(join(root, 'cellar', 'bin', 'exampled'), 'echo v2.11.0');
  script(join(bin, 'brew'), `echo '${dirname(dirname(brewed))}'`);
  const version = async () => String(execFileSync(await ensureProgram(program)));

  expect(await version()).toBe('v2.10.1\n');
  rmSync(programCache(), { recursive: true });
  published = {};
  expect(await version()).toBe('v2.11.0\n');
});

test('a download goes through the proxy that HTTPS_PROXY names, unless NO_PROXY says not', async () => {
  const tunnels: unknown[] = [];
  const { port } = maker.address() as AddressInfo;
  const proxy = createServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    client.on('error', () => undefined).end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${port}/example.tgz`;
  const overTls = { ...program, release: () => ({ url, checksumsUrl: url, path: '', hasTopFolder: true }) };
  process.env.HTTPS_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;

  await expect(ensureProgram(overTls)).rejects.toThrow('cannot download');
  process.env.NO_PROXY = '127.0.0.1';
  await expect(ensureProgram(overTls)).rejects.toThrow('cannot download');
  proxy.close();

  expect(tunnels).toEqual([`127.0.0.1:${port}`]);
});

test('an interrupted install and a broken copy are replaced', async () => {
  symlinkSync(
    script(join(programCache(), 'exampled-old', 'exampled'), 'exit 127'),
    join(mkdirSync(join(programCache(), 'bin'), { recursive: true })!, 'exampled'),
  );
  mkdirSync(join(programCache(), 'exampled-interrupted'));

  expect(String(execFileSync(await ensureProgram(program)))).toBe('v2.10.1\n');
  expect(copies()).toHaveLength(1);
});

test.each([
  ['an archive that was altered', { '/example.tgz': 'altered' }, /checksum is \w+, but \w+ was published/],
  ['an archive with no checksum', { '/SUMS': '' }, /has no checksum for example.tgz/],
])('%s is not installed', async (_, change, reason) => {
  Object.assign(published, change);

  await expect(ensureProgram(program)).rejects.toThrow(reason);
  expect(copies()).toEqual([]);
});

test('when every route fails, the error gives each reason and what to install', async () => {
  script(join(bin, 'exampled'), 'echo v1.0');
  script(join(bin, 'micromamba'), 'echo nothing provides example >&2; exit 1');
  published = {};

  await expect(ensureProgram(program)).rejects.toThrow(
    /is version 1.0, and 2.9 or later.*micromamba.*nothing provides example.*HTTP 404.*Install Example.*`exampled` on PATH/s,
  );
});
