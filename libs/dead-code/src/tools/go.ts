import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { onPath } from '@steward/process';
import { z } from 'zod';
import { declarationsOf, namesOf, usesOf } from '../apply/foreign/go-declarations';
import { withParser } from '../apply/foreign/syntax';
import { mentionsIn } from './mentions';
import { ownFiles, read } from './project';
import type { Claim, Job, Project, Tool } from './tool';

const OFFLINE = {
  GOPROXY: 'off',
  // Private modules would bypass the proxy setting.
  GONOPROXY: 'none',
  GOSUMDB: 'off',
  GOTOOLCHAIN: 'local',
  // In a workspace, go writes go.work.sum even with -mod=readonly.
  GOWORK: 'off',
};

/** Where and how a tool of Go's runs in each module. */
export function goModules(project: Project): Pick<Job, 'folder' | 'env'>[] {
  return ownFiles(project, /^go\.mod$/).map((manifest) => {
    const folder = dirname(manifest);
    const vendored = existsSync(join(project.root, folder, 'vendor', 'modules.txt'));
    // A scan needs no version stamp, and go fails for want of one beneath a `.git` that git cannot read.
    const GOFLAGS = `-buildvcs=false -mod=${vendored ? 'vendor' : 'readonly'}`;
    return { folder, env: () => ({ ...OFFLINE, GOFLAGS }) };
  });
}

/** It must be a folder of the repository: a module that is itself called so is open to its owner's other modules. */
const INTERNAL = /(?:^|\/)internal(?:\/|$)/;

const names = z.array(z.string()).default([]);
const listed = z.object({
  Dir: z.string().default(''),
  Name: z.string().default(''),
  ImportPath: z.string(),
  GoFiles: names,
  CgoFiles: names,
  TestGoFiles: names,
  XTestGoFiles: names,
});

interface Package {
  name: string;
  importPath: string;
  folder: string;
  sources: string[];
  tests: string[];
}

/**
 * Says which files are built on this platform, which are all that staticcheck sees, and which packages nobody outside
 * can import. staticcheck takes every exported name to be in use, even in those.
 */
export const go: Tool = {
  name: 'go',
  plan(project) {
    const [program] = onPath('go');
    if (!program || onPath('staticcheck').length === 0) return [];
    return goModules(project).map((place) => ({
      ...place,
      command: [program, 'list', '-e', '-find', `-json=${Object.keys(listed.shape).join()}`, './...'],
      exitCodes: [0],
      parse: ({ stdout }) => claimsOf(project, packagesOf(project, stdout)),
      examined: ({ stdout }) => packagesOf(project, stdout).flatMap((it) => [...it.sources, ...it.tests]),
    }));
  },
};

function packagesOf({ root }: Project, stdout: string): Package[] {
  return z
    .array(listed)
    .parse(JSON.parse(`[${stdout.replace(/^\}\n\{/gm, '},{')}]`))
    .map((it) => {
      const folder = relative(root, it.Dir) || '.';
      const paths = (...lists: string[][]) => lists.flat().map((name) => join(folder, name));
      const [sources, tests] = [paths(it.GoFiles, it.CgoFiles), paths(it.TestGoFiles, it.XTestGoFiles)];
      return { name: it.Name, importPath: it.ImportPath, folder, sources, tests };
    });
}

async function claimsOf(project: Project, packages: Package[]): Promise<Claim[]> {
  const mentions = mentionsIn(project);
  const { files } = project;
  const absolute = (path: string) => join(project.root, path);

  function unimported({ name, importPath, folder }: Package): Claim[] {
    const [tail] = /(?<=\/)internal\/.*/.exec(importPath) ?? [];
    const isNamed = (path: string) => mentions(path, 'internal') && read(project, path).includes(tail ?? '');
    if (!tail || name === 'main' || files.some(isNamed)) return [];
    const own = files.filter((path) => dirname(path) === folder && path.endsWith('.go'));
    const said = `${importPath} is internal, and no file imports it`;
    const doubt = own.length > 1 ? 'its package has other files, which would have to go with it' : undefined;
    return own.map((path) => ({ kind: 'file', path: absolute(path), said, doubt }));
  }

  return withParser('go', (parse) =>
    packages.flatMap((it) => {
      // A `main` package with no `main` is a plugin, whose exports its host looks up.
      const isPrivate =
        it.name === 'main'
          ? it.sources.some((path) => /^func main\(\) \{\s*[^}\s]/m.test(read(project, path)))
          : [it.importPath, it.folder].every((path) => INTERNAL.test(path));
      if (!isPrivate) return [];
      const whole = unimported(it);
      if (whole.length > 0) return whole;
      return it.sources.flatMap((path) => {
        const root = parse(read(project, path));
        const isUnnamed = (symbol: string) =>
          /^\p{Lu}/u.test(symbol) &&
          !files.some((other) => other !== path && mentions(other, symbol)) &&
          usesOf(root, symbol).length === 1;
        return declarationsOf(root).flatMap(({ node }) =>
          (node.type === 'import_spec' ? [] : namesOf(node).filter(isUnnamed)).map((symbol): Claim => ({
            kind: 'export',
            path: absolute(path),
            symbol,
            line: node.startPosition.row + 1,
            said: `no other module can import ${it.importPath}, and no other file names ${symbol}`,
          })),
        );
      });
    }),
  );
}
