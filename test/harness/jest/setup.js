import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { once } from 'node:events';
import { createServer } from 'node:net';

const source = new URL('../stack-pool.ts', import.meta.url);

/** Jest compiles only what tests import, so the pool is bundled here. */
async function loadPool(dir) {
  const { build } = await import('esbuild');
  const outfile = join(dir, 'stack-pool.mjs');
  await symlink(fileURLToPath(new URL('../../../node_modules', import.meta.url)), join(dir, 'node_modules'));
  await build({
    entryPoints: [fileURLToPath(source)],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    define: { 'import.meta.url': JSON.stringify(source.href) },
  });
  return (await import(pathToFileURL(outfile).href)).createStackPool();
}

/** Opens the socket on which this run's test files ask for a cluster. Nothing is started until one asks. */
export default async function setUp() {
  const dir = await mkdtemp(join(tmpdir(), 'steward-jest-'));
  let pool;
  const server = createServer(async (socket) => {
    socket.on('error', () => undefined);
    (await (pool ??= loadPool(dir))).serve(socket);
  });
  // For the tests that pass this environment on to `steward up`.
  process.env.STEWARD_EMBEDDINGS_LOCAL = 'off';
  process.env.STEWARD_TEST_POOL = join(dir, 'pool');
  await once(server.listen(process.env.STEWARD_TEST_POOL), 'listening');

  globalThis.stopStackPool = async () => {
    server.close();
    await (await pool)?.stop();
    await rm(dir, { recursive: true, force: true });
  };
}
