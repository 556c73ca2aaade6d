// Writes the reference pages from the commands and the protos. With --check, fails if one is out of date.
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { format, resolveConfig } from 'prettier';
import { apiReference } from './api-reference.js';
import { root } from './run.js';

const outfile = join(root, `dist/reference-${process.pid}.js`);

await build({
  absWorkingDir: root,
  entryPoints: ['libs/cli/src/reference.ts'],
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
const { reference } = await import(pathToFileURL(outfile).href).finally(() => rm(outfile));

for (const [name, source] of Object.entries({
  'docs/reference/cli.md': reference(),
  'docs/reference/api.md': apiReference(),
})) {
  const page = join(root, name);
  const text = await format(source, { ...(await resolveConfig(page)), filepath: page });
  if (!process.argv.includes('--check')) {
    await writeFile(page, text);
  } else if (text !== (await readFile(page, 'utf8'))) {
    console.error(`${name} is out of date. Run \`npm run docs\`.`);
    process.exitCode = 1;
  }
}
