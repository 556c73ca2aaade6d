import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, jest, test } from '@jest/globals';
import { create } from 'tar';
import { platform } from './catalog';
import { filesIn } from './files';
import { downloadFiles, missingFiles } from './hub';
import { hasRuntime, installRuntime } from './runtime';

const root = await mkdtemp(join(tmpdir(), 'steward-embedding-'));
const contents = { 'config.json': '{}', 'deep/weights': 'w'.repeat(200_000) };
const model = {
  repository: 'maker/model',
  revision: 'abc',
  files: Object.entries(contents).map(([path, text]) => ({
    path,
    bytes: text.length,
    sha256: createHash('sha256').update(text).digest('hex'),
  })),
};

let answer, folder: string;
const tunnels = [];
const server = createServer((request, response) => answer(request.url, response));
// It is also a proxy, which leads only to itself.
server.on('connect', ({ url }, socket) => {
  tunnels.push(url);
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  const onward = connect(server.address().port, '127.0.0.1');
  socket
    .on('error', () => onward.destroy())
    .pipe(onward)
    .on('error', () => socket.destroy())
    .pipe(socket);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

/** As the hub does, it sends the caller elsewhere for a file. */
function hub(path, response) {
  if (path.startsWith('/stored/')) return response.end(contents[path.slice('/stored/'.length)]);
  response.writeHead(302, { location: path.replace(/^.*\/maker\/model\/resolve\/abc/, '/stored') }).end();
}

async function download(onBytes = () => undefined) {
  await downloadFiles({ ...model, files: await missingFiles(model, folder) }, folder, onBytes);
}

beforeEach(async () => {
  folder = await mkdtemp(join(root, 'the cache-'));
  answer = hub;
  const env = { PATH: process.env.PATH, HOME: root, HF_ENDPOINT: `${url}/`, npm_config_registry: url };
  jest.replaceProperty(process, 'env', env);
});

afterAll(async () => {
  server.close().closeAllConnections();
  await rm(root, { recursive: true });
});

test('two downloads at once leave whole files, and only a damaged one is fetched again', async () => {
  await Promise.all([download(), download()]);
  expect(Object.fromEntries(await filesIn(folder))).toEqual({ 'config.json': 2, 'deep/weights': 200_000 });

  await writeFile(join(folder, 'config.json'), '[]');
  let bytes = 0;
  await download((count) => void (bytes += count));

  expect([bytes, await readFile(join(folder, 'config.json'), 'utf8')]).toEqual([2, '{}']);
});

test.each([
  ['HTTP 403', (response) => response.writeHead(403).end()],
  ['its checksum is wrong', (response) => response.end('x'.repeat(200_000))],
  ['it is larger than it should be', (response) => response.end('w'.repeat(300_000))],
  ['other side closed', (response) => response.write('www', () => response.socket.end())],
])('a download that fails (%s) keeps nothing of that file, and the next one heals', async (reason, fail) => {
  answer = (path, response) => (path === '/stored/deep/weights' ? fail(response) : hub(path, response));
  await expect(download()).rejects.toThrow(`cannot download deep/weights from ${url.slice(7)}: ${reason}`);
  expect(await readdir(folder)).toEqual(['config.json']);

  answer = hub;
  await download();
  expect(await missingFiles(model, folder)).toEqual([]);
});

test('the download goes through the proxy that the environment names', async () => {
  process.env.HTTP_PROXY = url;
  await download();
  expect(tunnels).toContain(url.slice(7));
  expect(await missingFiles(model, folder)).toEqual([]);
});

test("the runtime is this platform's part of a pinned package, and damage to it is noticed", async () => {
  const paths = [
    'package.json',
    'dist/index.js',
    `bin/napi-v6/${platform}/own.node`,
    'bin/napi-v6/other/x.node',
  ];
  for (const path of paths) {
    await mkdir(join(root, 'package', path, '..'), { recursive: true });
    await writeFile(join(root, 'package', path), '{"name": "engine", "version": "1.0.0"}');
  }
  await create({ cwd: root, file: join(root, 'engine.tgz'), gzip: true }, ['package']);
  const tarball = await readFile(join(root, 'engine.tgz'));
  const versions = { '1.0.0': { name: 'engine', version: '1.0.0', dist: { tarball: `${url}/engine.tgz` } } };
  answer = (path, response) =>
    response.end(path.endsWith('.tgz') ? tarball : JSON.stringify({ name: 'engine', versions }));
  const sha512 = createHash('sha512').update(tarball).digest('base64');
  const install = (pinned) =>
    installRuntime([{ name: 'engine', version: '1.0.0', bytes: 1, sha512: pinned }], folder, () => undefined);

  await expect(install('another')).rejects.toThrow('engine@1.0.0 with npm: its checksum is wrong');
  expect([await hasRuntime(folder), await readdir(folder)]).toEqual([false, []]);

  await install(sha512);
  const installed = join(folder, 'node_modules/engine');
  expect([...(await filesIn(installed)).keys()].sort()).toEqual(paths.slice(0, 3).sort());
  expect(await hasRuntime(folder)).toBe(true);
  await writeFile(join(installed, 'dist/index.js'), '');
  expect(await hasRuntime(folder)).toBe(false);
});
