import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '@steward/folder';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { ownFiles, read } from './project';
import { pythonJob } from './python';
import { withDoubts } from './python-doubts';
import { matchingLines } from './report';
import type { Claim, Output, Project, Tool } from './tool';

const DOUBTS: Partial<Record<string, string>> = {
  method: 'a method may be called by a framework or by name',
  property: 'a property may be read by a framework or by name',
  variable: "a module's variable may be read by name, as a setting is",
};

export const vulture: Tool = {
  name: 'vulture',
  plan(project) {
    const paths = ownFiles(project, /\.py$/).filter((path) => existsSync(join(project.root, path)));
    return pythonJob(project, 'vulture', {
      // Projects often set a higher one, at which it reports no function and no class.
      args: ['--min-confidence=60', ...paths.map((path) => `./${path}`)],
      // Dead code is 3 since version 2.9, and was 1 before.
      exitCodes: [0, 1, 3],
      parse: (output) => withDoubts(project, claimsOf(project, output)),
      examined: ({ stderr }) => {
        const isExcluded = exclusionsOf(project);
        return paths.filter((path) => !stderr.includes(path) && !isExcluded(path));
      },
    });
  },
};

const settings = z.object({ tool: z.object({ vulture: z.object({ exclude: z.array(z.string()) }) }) });

/** It matches the absolute path, in any case. A pattern with no wildcard may be any part of it. */
function exclusionsOf(project: Project): (path: string) => boolean {
  const patterns =
    attempt(() => settings.parse(parse(read(project, 'pyproject.toml'))).tool.vulture.exclude) ?? [];
  const expressions = patterns.map((pattern) => {
    const source = (/[*?[]/.test(pattern) ? pattern : `*${pattern}*`)
      .replace(/\[.*?\]/g, '?')
      .replace(/[^\w/]/g, (it) => ({ '*': '.*', '?': '.' })[it] ?? `\\${it}`);
    return new RegExp(`^${source}$`, 'i');
  });
  return (path) => expressions.some((it) => it.test(join(project.root, path)));
}

function claimsOf(project: Project, { stdout }: Output): Claim[] {
  return matchingLines(stdout, /^(.+?):(\d+): (.+ \(\d+% confidence.*\))$/).flatMap(
    ([, path = '', number, said = '']): Claim[] => {
      const [, type = '', symbol] = /^unused (\w+) '(.+)'/.exec(said) ?? [];
      if (!symbol || type === 'attribute') return [];
      const line = Number(number);
      const indented = /^\s/.test(read(project, path).split('\n')[line - 1] ?? '');
      if (indented && !['method', 'property', 'import'].includes(type)) return [];
      return [{ kind: 'export', path, symbol, line, said, doubt: DOUBTS[type] }];
    },
  );
}
