import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { onPath } from '@steward/process';
import { absentFor, ownFiles } from './project';
import type { Job, Project, Tool } from './tool';

const env = () => ({ PYTHONDONTWRITEBYTECODE: '1', PYTHONWARNINGS: 'ignore', PYTHONUTF8: '1' });

/** The project's own copy comes before the machine's. */
export function pythonJob(
  project: Project,
  name: string,
  { args, ...job }: Pick<Job, 'exitCodes' | 'parse' | 'examined'> & { args: string[] },
): ReturnType<Tool['plan']> {
  if (ownFiles(project, /\.py$/).length === 0) return [];
  const own = ['.venv', 'venv'].map((folder) => join(project.root, folder, 'bin', name));
  const program = own.find((path) => existsSync(path)) ?? onPath(name)[0];
  if (!program) return absentFor(project, /\.py$/);
  return [{ ...job, folder: '.', command: [program, ...args], env }];
}
