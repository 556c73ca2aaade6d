import { execFile } from 'node:child_process';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { platform, type NpmPackage } from './catalog';
import { checksumOf, filesIn, moveInto, withScratch } from './files';

/** Has the checksum of every other file, and is written last. */
const MANIFEST = 'checksums.json';
const TIMEOUT_MS = 3600_000;
const POLL_MS = 250;

export async function hasRuntime(folder: string): Promise<boolean> {
  let sums: [string, unknown][];
  try {
    sums = Object.entries(JSON.parse(await readFile(join(folder, MANIFEST), 'utf8')) as object);
  } catch {
    return false;
  }
  for (const [path, sum] of sums) if ((await checksumOf(join(folder, path))) !== sum) return false;
  return sums.length > 0;
}

/** Unpacks what this platform needs of each package into the folder's `node_modules`. No script of theirs runs. */
export async function installRuntime(
  packages: NpmPackage[],
  folder: string,
  onBytes: (count: number) => void,
): Promise<void> {
  const { extract } = await import('tar');
  const isNeeded = (path: string) =>
    /^package\/(package\.json|LICENSE|dist\/.*\.(c?js|json))$/.test(path) ||
    path.startsWith(`package/bin/napi-v6/${platform}/`);

  await withScratch(folder, async (scratch) => {
    const unpacked = join(scratch, 'unpacked');
    for (const [n, each] of packages.entries()) {
      const file = await fetchTarball(each, join(scratch, String(n)), onBytes);
      const cwd = join(unpacked, 'node_modules', each.name);
      await mkdir(cwd, { recursive: true });
      await extract({ file, cwd, strip: 1, strict: true, preserveOwner: false, filter: isNeeded });
    }
    const sums: Record<string, string | undefined> = {};
    for (const path of (await filesIn(unpacked)).keys()) {
      sums[path] = await checksumOf(join(unpacked, path));
      await moveInto(join(unpacked, path), join(folder, path));
    }
    await writeFile(join(scratch, MANIFEST), JSON.stringify(sums));
    await moveInto(join(scratch, MANIFEST), join(folder, MANIFEST));
  });
}

/** npm does the fetching, as it knows the user's registry, login and proxy. */
async function fetchTarball(wanted: NpmPackage, cwd: string, onBytes: (count: number) => void) {
  const spec = `${wanted.name}@${wanted.version}`;
  const cache = join(cwd, 'cache');
  await mkdir(cache, { recursive: true });
  let counted = 0;
  const reach = (bytes: number) => {
    const more = Math.min(bytes, wanted.bytes) - counted;
    if (more <= 0) return;
    counted += more;
    onBytes(more);
  };
  // npm tells no progress, but its cache grows. It also moves files there while they are being measured.
  const measure = async () => reach(Math.max(0, ...(await filesIn(cache)).values()));
  const timer = setInterval(() => void measure().catch(() => undefined), POLL_MS);

  const flags = ['--ignore-scripts', '--no-update-notifier', '--fetch-retries=0', '--loglevel=error'];
  const running = promisify(execFile)('npm', ['pack', spec, '--cache', cache, ...flags], {
    cwd,
    env: process.env,
    timeout: TIMEOUT_MS,
  });
  const end = () => running.child.kill('SIGKILL');
  process.prependListener('exit', end);
  try {
    await running;
  } catch (cause) {
    const { code, stderr = '' } = cause as { code?: unknown; stderr?: string };
    // Its other lines may quote an address with a login.
    const reason =
      code === 'ENOENT' ? 'npm is not on PATH' : (/ code (\S+)/.exec(stderr)?.[1] ?? 'it failed');
    throw new Error(`cannot download ${spec} with npm: ${reason}`, { cause });
  } finally {
    clearInterval(timer);
    process.off('exit', end);
  }
  const file = join(cwd, (await readdir(cwd)).find((name) => name.endsWith('.tgz')) ?? 'missing');
  if ((await checksumOf(file, 'sha512', 'base64')) !== wanted.sha512)
    throw new Error(`cannot download ${spec} with npm: its checksum is wrong`);
  reach(wanted.bytes);
  return file;
}
