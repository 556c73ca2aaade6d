import { createHash } from 'node:crypto';
import { cp, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import { root, run } from './run.js';
import { copyLicences, importedBy, vendor } from './vendor.js';

const dist = join(root, 'dist');

const forNode = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  platform: 'node',
  target: 'node20',
  sourcemap: 'linked',
  metafile: true,
  logLevel: 'warning',
};

function bundlePrograms() {
  return build({
    ...forNode,
    entryPoints: {
      cli: 'libs/cli/src/launch.ts',
      sdk: 'libs/sdk/src/index.ts',
      host: 'deploy/host/src/main.ts',
      migrate: 'deploy/host/src/migrate.ts',
      supervisor: 'deploy/local/src/supervisor.ts',
      servers: 'deploy/local/src/install-servers.ts',
      embedding: 'libs/embedding/src/main.ts',
    },
    format: 'esm',
    splitting: true,
    packages: 'external',
  });
}

/** markdown-it sets its tokens' fields through one helper that V8 cannot inline, which takes a tenth of a scan. */
const plainFields = {
  name: 'plain-fields',
  setup(bundler) {
    bundler.onLoad({ filter: /markdown-it\.mjs$/ }, async ({ path }) => {
      const field = /_defineProperty\(\s*this,\s*(?:\/\*[^]*?\*\/\s*)?"(\w+)",/g;
      return { contents: (await readFile(path, 'utf8')).replace(field, '(this.$1 = ') };
    });
  },
};

/** A program with its packages, as one function, and its compiled code. libs/cli/src/bundle.ts runs it. */
async function bundleCli(name, main, alsoExternal) {
  const result = await build({
    ...forNode,
    entryPoints: { [name]: main },
    format: 'cjs',
    // Few commands or none load these.
    external: [
      'mongodb',
      '@nats-io/*',
      '@octokit/*',
      '@grpc/proto-loader',
      'simple-git',
      'tar',
      'web-tree-sitter',
      '@modelcontextprotocol/*',
      'ajv',
      'ajv-formats',
      ...alsoExternal,
      'zod',
    ],
    banner: { js: '(function (require, programUrl) {' },
    footer: { js: '})' },
    define: { 'import.meta.url': 'programUrl' },
    supported: { 'dynamic-import': false },
    plugins: [plainFields],
    minifyWhitespace: true,
    minifySyntax: true,
  });
  const source = await readFile(join(dist, `${name}.js`), 'utf8');
  // Otherwise the cache holds only the outermost function. V8 accepts it only under the flags it was saved with.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: `${name}.js` });
  setFlagsFromString('--lazy');
  await writeFile(join(dist, `${name}.cache`), script.createCachedData());
  return result;
}

/** The programs, and the packages that they load. */
async function bundleAll() {
  const programs = await Promise.all([
    bundlePrograms(),
    bundleCli('cli-program', 'libs/cli/src/main.ts', ['yaml', 'jsonc-parser', 'markdown-it', 'undici']),
    bundleCli('scan-program', 'libs/cli/src/scans/main.ts', ['jsonc-parser', 'markdownlint/*', 'oxc-*']),
    bundleCli('cleanup-program', 'libs/cli/src/cleanup/main.ts', ['yaml', 'jsonc-parser', 'oxc-*']),
    bundleCli('upkeep-program', 'libs/cli/src/upkeep/main.ts', ['yaml', 'jsonc-parser', 'undici']),
  ]);
  const { dependencies } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  // libs/embedding loads usearch with createRequire, which esbuild does not follow.
  vendor([...programs.flatMap(importedBy), 'usearch'], dist, Object.keys(dependencies));
  for (const program of programs) copyLicences(program, dist);
}

/** The compiled code of those parts of TypeScript that reading exports takes, for libs/docs-scan/src/api/typescript.ts. */
async function cacheTypeScript() {
  const filename = createRequire(join(root, 'package.json')).resolve('typescript');
  const source = `(function(module,require,__filename,__dirname){${await readFile(filename, 'utf8')}\n})`;
  const [script, module] = [new Script(source, { filename }), { exports: {} }];
  script.runInThisContext()(module, createRequire(filename), filename, dirname(filename));
  const ts = module.exports;
  const entry = join(root, 'libs/paths/src/index.ts');
  const program = ts.createProgram([entry], { types: [], lib: ['lib.es5.d.ts'] });
  const checker = program.getTypeChecker();
  for (const it of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))))
    checker.getTypeOfSymbol(it).getCallSignatures();
  await writeFile(join(dist, `typescript-${ts.version}.cache`), script.createCachedData());
}

/** The page and its assets, in the flat folder that the gateway serves. */
async function bundleDashboard() {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: { page: 'services/dashboard/src/main.tsx', icon: 'services/dashboard/icon.svg' },
    entryNames: '[name]-[hash]',
    outdir: join(dist, 'dashboard'),
    loader: { '.svg': 'copy' },
    bundle: true,
    format: 'esm',
    minify: true,
    metafile: true,
    logLevel: 'warning',
  });
  copyLicences({ metafile }, dist);
  const names = Object.keys(metafile.outputs).map((path) => basename(path));
  const page = await readFile(join(root, 'services/dashboard/index.html'), 'utf8');
  const hashed = (_, stem, extension) =>
    `/assets/${names.find((name) => name.startsWith(`${stem}-`) && name.endsWith(extension))}`;
  await writeFile(join(dist, 'dashboard/index.html'), page.replace(/\/assets\/(\w+)(\.\w+)/g, hashed));
}

async function bundleTypes(input) {
  const bundle = await rollup({
    input,
    plugins: [dts({ tsconfig: join(root, 'tsconfig.base.json') })],
    treeshake: { moduleSideEffects: false },
  });
  return (await bundle.generate({})).output[0].code;
}

async function bundleSdkTypes() {
  const file = join(dist, 'sdk.d.ts');
  // Each generated message is a type and a codec of one name, and the SDK exports only the type.
  // The second pass drops what the codecs alone used.
  const types = await bundleTypes(join(root, 'libs/sdk/src/index.ts'));
  await writeFile(file, types.replace(/^declare const \w+: MessageFns.*\n/gm, ''));
  await writeFile(file, await bundleTypes(file));
}

async function bundleWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(root, 'workflows/index.ts'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(join(dist, 'workflows.js'), code);
}

/** Writes the JSON Schema of a project's file, from the schemas that the two services validate it with. */
async function describeProjectFile() {
  const contents = `
    export { sectionSchema } from './services/agent-registry/src/project-file/sections';
    export { fileSchema } from './services/git/src/project-file/settings';`;
  const outfile = join(dist, 'project-schema.js');
  const program = { stdin: { contents, resolveDir: root }, outdir: undefined, outfile, sourcemap: false };
  await build({ ...forNode, ...program, format: 'esm', packages: 'external' });
  const { fileSchema, sectionSchema } = await import(pathToFileURL(outfile).href).finally(() => rm(outfile));
  await writeFile(
    join(dist, 'project.schema.json'),
    `${JSON.stringify(fileSchema(sectionSchema()), null, 2)}\n`,
  );
}

/** Writes what the gateway's reflection service describes. Descriptor sets are joined by concatenation. */
async function describeApi() {
  const describe = (folder, ...args) =>
    run('buf', ['build', '--as-file-descriptor-set', '-o', '-', ...args], {
      cwd: join(root, folder),
      stdio: ['ignore', 'pipe', 'inherit'],
    });
  const standalone = ['--config', '{"version": "v2"}'];
  const sets = [
    describe('.', '--exclude-path', 'proto/steward/internal'),
    describe('services/gateway/described', ...standalone),
    describe('node_modules/grpc-health-check/proto', ...standalone),
  ];
  await writeFile(join(dist, 'api.binpb'), Buffer.concat(sets));
}

/** The grammars with which dead code is cut out of other languages, and their licences. */
async function copyGrammars() {
  const packages = ['python', 'go', 'rust'].map((name) => `tree-sitter-${name}`);
  for (const name of [...packages, '@tree-sitter-grammars/tree-sitter-toml']) {
    const [from, stem] = [join(root, 'node_modules', name), basename(name)];
    await cp(join(from, `${stem}.wasm`), join(dist, 'grammars', `${stem}.wasm`));
    await cp(join(from, 'LICENSE'), join(dist, 'grammars', `${stem}.LICENSE`));
  }
}

/** By this the CLI tells that a running stack is of another build. */
async function nameBuild() {
  const hash = createHash('sha256');
  const programs = (await readdir(dist)).filter((name) => name.endsWith('.js')).sort();
  for (const name of [...programs, 'dashboard/index.html']) hash.update(await readFile(join(dist, name)));
  const { version } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  await writeFile(join(dist, 'build.json'), JSON.stringify({ version, id: hash.digest('hex').slice(0, 16) }));
}

await rm(dist, { recursive: true, force: true });
await mkdir(dist);
await cp(join(root, 'services/gateway/tools'), join(dist, 'tools'), { recursive: true });
run('buf', ['generate']);
await Promise.all([
  bundleAll(),
  bundleSdkTypes(),
  bundleWorkflows(),
  bundleDashboard(),
  describeProjectFile(),
  copyGrammars(),
  cacheTypeScript(),
]);
await nameBuild();
// It comes last: prepare.js takes it for a finished build.
await describeApi();
