import { readdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { attempt, isWithin } from '@steward/folder';
import { mentionsIn } from './mentions';
import { ownFiles, read } from './project';
import type { Claim, Output, Project } from './tool';

/** Declares modules whose names are not written after `mod`. */
const DECLARES_ANY = /\bmod\s+(?:\$|\[<|#|\{)|\bautomod\b|\binclude!\s*\(\s*concat!/;

/** The files that the compiler read, by the rules for `make` that it leaves beside what it builds. */
export function compiledFiles(project: Project, folder: string, { scratch, cwd }: Output): Set<string> {
  const list = (path: string) => attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];
  const target = join(scratch, 'target');
  // A configured target has a folder of its own.
  const profiles = [target, ...list(target).map(({ name }) => join(target, name))].map((it) =>
    join(it, 'debug'),
  );
  const rules = profiles
    .flatMap((it) => [
      join(it, 'deps'),
      ...list(join(it, 'build')).map(({ name }) => join(it, 'build', name)),
    ])
    .flatMap((place) =>
      list(place).flatMap((it) => (it.isFile() && it.name.endsWith('.d') ? join(place, it.name) : [])),
    );
  return new Set(
    rules
      .flatMap((path) => read(project, path).match(/^.+\.rs(?=:$)/gm) ?? [])
      .map((it) => it.replaceAll('\\ ', ' '))
      .map((it) => join(folder, it.startsWith('/') ? relative(cwd, it) : it)),
  );
}

/** The files that lie among a package's modules, and that no `mod` declares, whatever the platform or the features. */
export function undeclaredFiles(project: Project, own: string[], compiled: Set<string>): Claim[] {
  const mentions = mentionsIn(project);
  const folders = new Set([...compiled].map((path) => dirname(path)));
  return own.flatMap((path): Claim[] => {
    const [, crate] = /^(.*?)(?:^|\/)src\/(?!bin\/)/.exec(path) ?? [];
    const module = basename(path) === 'mod.rs' ? dirname(path) : path.slice(0, -'.rs'.length);
    const name = basename(module);
    if (crate === undefined || compiled.has(path) || !folders.has(dirname(module))) return [];
    if (!/^(?!(?:main|lib)$)\w+$/.test(name)) return [];
    const naming = new RegExp(String.raw`\bmod\s+(?:r#)?${name}\b|\b${name}(?:/mod)?\.rs\b`);
    const isNamed = (other: string) =>
      other !== path && mentions(other, name) && naming.test(read(project, other));
    if (project.files.some(isNamed)) return [];
    const sources = ownFiles(project, /\.rs$/);
    const loader =
      sources.find((it) => it === join(crate, 'build.rs')) ??
      sources.find(
        (it) => (isWithin(crate, it) || mentions(it, 'macro_rules')) && DECLARES_ANY.test(read(project, it)),
      );
    const said = 'the file was not compiled, and no `mod` declares it';
    return [{ kind: 'file', path, said, doubt: loader && `${loader} may bring it in` }];
  });
}
