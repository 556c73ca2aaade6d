import { z } from 'zod';
import { read } from './project';
import { pythonJob } from './python';
import { withDoubts } from './python-doubts';
import type { Claim, Project, Tool } from './tool';

const position = z.object({ row: z.number(), column: z.number() });
const report = z.array(
  z.object({
    code: z.string().nullable(),
    filename: z.string(),
    message: z.string(),
    location: position,
    end_location: position,
  }),
);

const READ_ONLY = ['--no-fix', '--no-fix-only', '--no-cache'];

export const ruff: Tool = {
  name: 'ruff',
  plan: (project) =>
    pythonJob(project, 'ruff', {
      args: ['check', '--select=F401', '--output-format=json', '--exit-zero', ...READ_ONLY, '.'],
      exitCodes: [0],
      parse: ({ stdout }) => withDoubts(project, claimsOf(project, stdout)),
    }),
};

function claimsOf(project: Project, stdout: string): Claim[] {
  return report
    .parse(JSON.parse(stdout))
    .filter(({ code, filename }) => code === 'F401' && filename.endsWith('.py'))
    .map(({ filename, message, location, end_location: end }) => {
      // The message names what is imported, and the range covers the name that it is bound to.
      const text = read(project, filename);
      const characters = Array.from(text.split('\n')[location.row - 1] ?? '');
      const [said = message, advice] = message.split('; ');
      return {
        kind: 'export',
        path: filename,
        symbol: characters.slice(location.column - 1, end.column - 1).join(''),
        line: location.row,
        said,
        doubt: advice?.includes('find_spec') ? 'it may test whether a module is installed' : undefined,
      };
    });
}
