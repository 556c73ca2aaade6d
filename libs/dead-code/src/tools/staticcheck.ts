import { dirname, relative } from 'node:path';
import { onPath } from '@steward/process';
import { z } from 'zod';
import { goModules } from './go';
import { mentionsIn } from './mentions';
import { absentFor, ownerOf, ownFiles, read } from './project';
import type { Claim, Project, Tool } from './tool';

const diagnostic = z.object({
  code: z.string(),
  message: z.string(),
  location: z.object({ file: z.string(), line: z.number() }),
});

export const staticcheck: Tool = {
  name: 'staticcheck',
  plan(project) {
    const [program] = onPath('staticcheck');
    if (!program) return absentFor(project, /\.go$/);
    const manifests = ownFiles(project, /^go\.mod$/);
    return goModules(project).map(({ folder, env }) => ({
      folder,
      command: [program, '-f', 'json', '-checks', 'U1000', './...'],
      env,
      exitCodes: [0, 1],
      parse: ({ stdout }) => claimsOf(project, stdout),
      examined: () => ownFiles(project, /\.go$/).filter((path) => ownerOf(path, manifests) === folder),
    }));
  },
};

function claimsOf(project: Project, stdout: string): Claim[] {
  const lines = stdout.split('\n').filter((line) => line.trim());
  const mentions = mentionsIn(project);
  let linkers: string[] | undefined;
  return lines.flatMap((json): Claim[] => {
    const { code, message, location } = diagnostic.parse(JSON.parse(json));
    if (code === 'compile' || code === 'config') throw new Error(message.replace(/^#.*\n/, ''));
    const [, symbol] = /^(?:func|type|var|const) (\S+) is unused$/.exec(message) ?? [];
    if (code !== 'U1000' || !symbol) return [];
    const path = relative(project.root, location.file);
    linkers ??= ownFiles(project, /\.go$/).filter((it) => read(project, it).includes('//go:linkname'));
    // staticcheck sees one platform's files, so it misses a use behind another build constraint.
    const near = project.files.filter((other) => dirname(other) === dirname(path));
    const user = [...near, ...linkers].find((other) => other !== path && mentions(other, symbol));
    const doubt = symbol.includes('.') ? 'a method may satisfy an interface' : user && `${user} mentions it`;
    return [{ kind: 'export', path: location.file, symbol, line: location.line, said: message, doubt }];
  });
}
