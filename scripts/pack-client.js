// Packs the SDK alone. The arguments and standard output are those of `npm pack`.
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root, run } from './run.js';
import { importedBy, vendor } from './vendor.js';

const folder = mkdtempSync(join(tmpdir(), 'steward-client-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

const sdk = await build({
  absWorkingDir: root,
  entryPoints: ['libs/sdk/src/index.ts'],
  outfile: join(folder, 'dist/sdk.js'),
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  metafile: true,
  logLevel: 'warning',
});
vendor(importedBy(sdk), join(folder, 'dist'));

const isPublic = (path) => path !== join(root, 'proto/steward/internal');
for (const path of ['dist/sdk.d.ts', 'dist/project.schema.json', 'proto', 'LICENSE'])
  cpSync(join(root, path), join(folder, path), { recursive: true, filter: isPublic });

const { version, license, type, engines, exports } = JSON.parse(readFileSync(join(root, 'package.json')));
const description = "A typed client for Steward's API";
const manifest = { name: 'steward-client', version, description, license, type, engines, exports };
writeFileSync(
  join(folder, 'package.json'),
  `${JSON.stringify({ ...manifest, files: ['dist', 'proto'] }, null, 2)}\n`,
);

// The page's links lead to pages that only the whole package has.
const page = readFileSync(join(root, 'docs/reference/sdk.md'), 'utf8');
writeFileSync(join(folder, 'README.md'), page.replace(/\[([^\]]+)\]\((?!https?:|#)[^)]+\)/g, '$1'));

// npm runs scripts in the package's folder, and names the caller's in INIT_CWD.
run('npm', ['pack', folder, ...process.argv.slice(2)], { cwd: process.env.INIT_CWD ?? root });
