import { expect } from '@jest/globals';
import type { TestProject } from './project';
import { runNow } from './runs';

/** Registers the steward `c` with a playbook that ships with Steward. */
export async function withBuiltIn<Project extends TestProject>(project: Project, name: string, options = {}) {
  const { steward } = project;
  const { content } = (await steward.getBuiltInPlaybooks()).find(({ id }) => id === `built-in:${name}`)!;
  const { id: playbookId } = await steward.createPlaybook({ content });
  await steward.registerSteward({ name: 'c', stewardFocus: 'custom', playbookId, options });
  return project;
}

/** Runs the steward `c`, which must complete. */
export async function completes(project: TestProject) {
  const run = await runNow(project, 'c');
  expect(run.steps.filter(({ failure }) => failure)).toEqual([]);
  expect(run.status).toBe('completed');
  return run;
}
