import type { InitProjectInput, InitProjectResult, Steward } from '@steward/sdk';
import { lines, paragraphs } from '../output/layout';
import { withProgress } from '../output/progress';
import { renderEssentials } from './render';

export function register(cluster: Steward, input: InitProjectInput): Promise<InitProjectResult> {
  // The source is left out, since a URL may hold a password.
  return withProgress('Cloning the repository', () => cluster.initProject(input));
}

export function renderRegistration({ project, created, notes }: InitProjectResult): string {
  const { name } = project;
  return paragraphs(
    lines(created ? `Registered the project ${name}.` : `${name} was a project already.`, ...notes),
    renderEssentials(project),
  );
}
