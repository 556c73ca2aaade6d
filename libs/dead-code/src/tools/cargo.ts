import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { onPath } from '@steward/process';
import { z } from 'zod';
import { unusedCrates, type Compiled } from './cargo-dependencies';
import { compiledFiles, undeclaredFiles } from './cargo-files';
import { mentionsIn } from './mentions';
import { absentFor, ownerOf, ownFiles, read, topFolders } from './project';
import type { Claim, Output, Project, Tool } from './tool';

const span = z.object({
  file_name: z.string(),
  line_start: z.number(),
  is_primary: z.boolean(),
  expansion: z.unknown(),
  text: z.array(z.object({ text: z.string(), highlight_start: z.number(), highlight_end: z.number() })),
});
const event = z.object({
  reason: z.string(),
  manifest_path: z.string().default(''),
  target: z.object({ kind: z.array(z.string()), src_path: z.string() }).optional(),
  message: z
    .object({ message: z.string(), code: z.object({ code: z.string() }).nullable(), spans: z.array(span) })
    .optional(),
});

/** These are not compiled, and count as entry points. */
const RUN_BY_CARGO = /(?:^|\/)(?:tests|benches|examples)(?:\/|\.rs$)/;

/** The compiler's own lints. Checking a crate runs its build script and its macros. */
export const cargo: Tool = {
  name: 'cargo',
  plan(project) {
    const [program] = onPath('cargo');
    if (!program) return absentFor(project, /\.rs$/);
    const home = process.env.CARGO_HOME ?? join(homedir(), '.cargo');
    const manifests = ownFiles(project, /^Cargo\.toml$/);
    return topFolders(manifests).map((folder) => ({
      folder,
      command: [program, 'check', '--workspace', '--offline', '--message-format=json'],
      env: (scratch) => ({
        RUSTUP_AUTO_INSTALL: '0',
        RUSTFLAGS: '--cap-lints=warn --warn=unused-crate-dependencies',
        CARGO_TARGET_DIR: join(scratch, 'target'),
        CARGO_INCREMENTAL: '0',
      }),
      sandboxed: { readable: ['registry', 'git', 'config.toml', 'config'].map((name) => join(home, name)) },
      // Cargo writes a lockfile where there is none, and some build scripts write beside the sources.
      inCopy: true,
      exitCodes: [0],
      parse(output) {
        const targets = targetsOf(project, folder, output);
        const claims = [
          ...deadItems(project, folder, targets),
          ...unusedCrates(project, targets),
          ...filesOf(project, folder, output).undeclared,
        ];
        return claims.map((claim) => ({ ...claim, path: join(project.root, claim.path) }));
      },
      examined(output) {
        const { own, compiled, undeclared } = filesOf(project, folder, output);
        return own.filter(
          (path) =>
            compiled.has(path) || RUN_BY_CARGO.test(path) || undeclared.some((it) => it.path === path),
        );
      },
    }));
  },
};

/** `own` are those of the packages that were checked. */
function filesOf(project: Project, folder: string, output: Output) {
  const manifests = ownFiles(project, /^Cargo\.toml$/);
  const checked = targetsOf(project, folder, output).map(({ manifest }) => dirname(manifest));
  const own = ownFiles(project, /\.rs$/).filter((path) => checked.includes(ownerOf(path, manifests) ?? ''));
  const compiled = compiledFiles(project, folder, output);
  return { own, compiled, undeclared: undeclaredFiles(project, own, compiled) };
}

type Target = Omit<Compiled, 'diagnostics'> & {
  diagnostics: NonNullable<z.infer<typeof event>['message']>[];
};

/** The project's libraries, programs and build scripts that were compiled, each with what was said of it. */
function targetsOf({ files }: Project, folder: string, { stdout, cwd }: Output): Target[] {
  const targets = new Map<string, Target>();
  for (const line of stdout.split('\n').filter((it) => it.startsWith('{'))) {
    const { manifest_path: path, target, message } = event.parse(JSON.parse(line));
    const manifest = join(folder, relative(cwd, path));
    if (!target || !files.includes(manifest)) continue;
    const known = targets.get(target.src_path) ?? { manifest, kinds: target.kind, diagnostics: [] };
    targets.set(target.src_path, known);
    if (message) known.diagnostics.push(message);
  }
  return [...targets.values()];
}

function deadItems(project: Project, folder: string, targets: Target[]): Claim[] {
  const mentions = mentionsIn(project);
  const sources = project.files.filter((path) => !/\.(?:md|lock|txt)$/.test(path));
  return targets.flatMap(({ manifest, kinds, diagnostics }) => {
    const crate = ownFiles(project, /\.rs$/).filter(
      (it) => !relative(dirname(manifest), it).startsWith('..'),
    );
    const dead = diagnostics.filter(
      ({ code, message }) => code?.code === 'dead_code' && !/^(?:multiple )?(?:field|variant)/.test(message),
    );
    const joiner =
      dead.length > 0 && crate.find((it) => /\b(?:paste|concat_idents)!/.test(read(project, it)));
    return dead.flatMap(({ message, spans }) =>
      spans.flatMap(({ file_name: file, line_start: line, is_primary: isPrimary, expansion, text: [at] }) => {
        if (!isPrimary || expansion || !at) return [];
        const path = relative(project.root, resolve(project.root, folder, file));
        const characters = Array.from(at.text);
        const symbol = characters.slice(at.highlight_start - 1, at.highlight_end - 1).join('');
        // Tests, other platforms and other features were not compiled.
        const user = sources.find((it) => mentions(it, symbol) > (it === path ? 1 : 0));
        const doubt =
          (user && `${user} mentions it`) ??
          (!kinds.includes('bin') && /^\s*pub\s/.test(at.text)
            ? 'a feature or another platform may make it public'
            : undefined) ??
          (joiner ? `a macro in ${joiner} puts names together` : undefined);
        return [{ kind: 'export' as const, path, symbol, line, said: message, doubt }];
      }),
    );
  });
}
