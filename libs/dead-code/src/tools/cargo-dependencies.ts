import { dirname } from 'node:path';
import { ancestorsOf, attempt, pathOf } from '@steward/folder';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { mentionsIn } from './mentions';
import { ownerOf, ownFiles, read } from './project';
import type { Claim, Project } from './tool';

/** A library, a program or a build script. */
export interface Compiled {
  manifest: string;
  kinds: string[];
  diagnostics: { message: string; code: { code: string } | null }[];
}

const dependencies = z
  .record(z.string(), z.union([z.string().transform((version) => ({ version })), z.looseObject({})]))
  .default({});
const manifestSchema = z.object({ dependencies, workspace: z.object({ dependencies }).optional() });

/** The dependencies that no target of their package uses, and that none of its files names. */
export function unusedCrates(project: Project, compiled: Compiled[]): Claim[] {
  const mentions = mentionsIn(project);
  const manifests = ownFiles(project, /^Cargo\.toml$/);
  const open = (path: string) => attempt(() => manifestSchema.parse(parse(read(project, path))));
  return manifests.flatMap((path) => {
    const targets = compiled.filter(
      ({ manifest, kinds }) => manifest === path && !kinds.includes('custom-build'),
    );
    if (targets.length === 0) return [];
    // A file of no package may be any package's, through `#[path]` or `include!`.
    const packages = compiled.map(({ manifest }) => manifest);
    const sources = project.files.filter(
      (it) => /\.(?:rs|md|in)$/.test(it) && [dirname(path), undefined].includes(ownerOf(it, packages)),
    );
    const declared = open(path)?.dependencies ?? {};
    return Object.entries(declared).flatMap(([symbol, own]): Claim[] => {
      const crate = symbol.replaceAll('-', '_');
      const isUnused = ({ diagnostics }: Compiled) =>
        diagnostics.some(
          ({ code, message }) =>
            code?.code === 'unused_crate_dependencies' && message.split('`')[1] === crate,
        );
      if (!targets.every(isUnused) || sources.some((it) => mentions(it, crate))) return [];
      const inherited = ancestorsOf(path)
        .map((folder) => open(pathOf(folder, 'Cargo.toml'))?.workspace?.dependencies[symbol])
        .find(Boolean);
      const doubt = doubtOf(symbol, { ...inherited, ...own }, Object.keys(declared));
      return [{ kind: 'dependency', path, symbol, said: `crate \`${crate}\` is unused`, doubt }];
    });
  });
}

function doubtOf(name: string, { features, version }: Record<string, unknown>, all: string[]) {
  if (features !== undefined || name.includes('workspace-hack'))
    return 'it may be there to turn a feature on for another crate';
  if (typeof version === 'string' && /^\s*[=<>~]/.test(version))
    return "it may be there to hold another crate's dependency at a version";
  if (/[-_](?:sys|src)$/.test(name)) return 'it may be there to link a native library';
  const familyOf = (it: string) => it.split(/[-_]/)[0];
  const relative = all.find((other) => other !== name && familyOf(other) === familyOf(name));
  return relative && `a macro of ${relative} may need it in code that was not compiled`;
}
