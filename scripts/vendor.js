// Copies the packages that a build imports into its own node_modules, as the lockfile has them. Whoever installs
// Steward then resolves no ranges anew, runs no install scripts, and gets none of the files that Node never loads.
import { constants, copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { root } from './run.js';

const modules = join(root, 'node_modules');
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** Temporal's worker loads these only to bundle workflows, which the build has done. */
const BUNDLER = ['@swc/core', 'memfs', 'source-map-loader', 'swc-loader', 'unionfs', 'webpack'];

const LICENCE = /^(licen[cs]e|copying|notice|third.?party)/i;
const NEVER_LOADED = /(^|\/)\.|\.([cm]?ts|map|md|tsbuildinfo)$/;
/** Sources of native code, binaries for Windows, and builds for browsers and bundlers. */
const NOT_FOR_US = [
  /^@temporalio\/core-bridge\/(sdk-core|bridge-macros|src|releases\/[^/]*windows[^/]*)\//,
  /^usearch\/(numkong|include|c|cpp|cmake)\//,
  /^@opentelemetry\/[^/]+\/build\/(esm|esnext)\//,
  /^rxjs\/dist\/(esm5?|bundles)\//,
  /^katex\/(src|contrib|dist\/(fonts|contrib))\//,
  /^web-tree-sitter\/debug\//,
];

/** The packages that esbuild left for Node to load. */
export function importedBy({ metafile }) {
  return Object.values(metafile.outputs)
    .flatMap(({ imports }) => imports)
    .filter(({ external, path }) => external && !isBuiltin(path) && !path.startsWith('.'))
    .map(({ path }) => /^(@[^/]+\/)?[^/]+/.exec(path)[0]);
}

function locate(name, importer) {
  for (let folder = importer; folder.startsWith(dirname(modules)); folder = dirname(folder)) {
    const found = join(folder, 'node_modules', name);
    if (existsSync(found)) return found;
  }
  throw new Error(`${name}, which ${importer} needs, is not installed. Run \`npm ci\`.`);
}

function* filesOf(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isFile()) yield join(folder, entry.name);
    else if (entry.isDirectory() && entry.name !== 'node_modules') yield* filesOf(join(folder, entry.name));
  }
}

function copyPackage(folder, name, destination) {
  for (const file of filesOf(folder)) {
    const path = `${name}/${relative(folder, file)}`;
    const isUnused = NEVER_LOADED.test(path) || NOT_FOR_US.some((it) => it.test(path));
    if (isUnused && !LICENCE.test(basename(file))) continue;
    const copy = join(destination, relative(modules, file));
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(file, copy, constants.COPYFILE_FICLONE);
  }
}

/** Copies the licences of the packages whose code esbuild has put into a bundle. */
export function copyLicences({ metafile }, dist) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
  );
  for (const folder of new Set(folders)) {
    const [from, to] = [join(root, folder), join(dist, 'licences', folder.split('node_modules/').at(-1))];
    for (const name of readdirSync(from).filter((it) => LICENCE.test(it)))
      cpSync(join(from, name), join(to, name), { recursive: true });
  }
}

/** Copies these packages and all that they need, but for those that npm installs beside the build. */
export function vendor(names, dist, installed = []) {
  const leftOut = new Set([...BUNDLER, ...installed]);
  const copied = new Set();
  const add = (name, importer) => {
    if (leftOut.has(name) || name.startsWith('@types/')) return;
    const folder = locate(name, importer);
    if (copied.has(folder)) return;
    copied.add(folder);
    copyPackage(folder, name, join(dist, 'node_modules'));
    const { dependencies = {}, peerDependencies = {}, peerDependenciesMeta = {} } = manifestOf(folder);
    const peers = Object.keys(peerDependencies).filter((it) => !peerDependenciesMeta[it]?.optional);
    for (const needed of [...Object.keys(dependencies), ...peers]) add(needed, folder);
  };
  for (const name of names) add(name, root);
}
