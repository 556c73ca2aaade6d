import { existsSync } from 'node:fs';
import { join } from 'node:path';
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
      args: paths.map((path) => `./${path}`),
      // Dead code is 3 since version 2.9, and was 1 before.
      exitCodes: [0, 1, 3],
      parse: (output) => withDoubts(project, claimsOf(project, output)),
      examined: ({ stderr }) => paths.filter((path) => !stderr.includes(path)),
    });
  },
};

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
