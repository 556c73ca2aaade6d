import { gitCalls } from './git-calls';
import { memoryCalls } from './memory-calls';
import type { ListCall } from './model';
import { registryCalls } from './registry-calls';
import { taskCalls } from './task-calls';
import type { World } from './world';

/** Calls whose names suggest a list of records, and why each has no model here. */
export const notLists = {
  'ClaimService.findClaim': 'It reads one claim.',
  'NameService.listHeldNames':
    'Its answer lapses within minutes. See the names in test/long/claims/names.scenarios.ts.',
  'ProblemService.listProblems': "It checks one process's servers.",
  'TreeService.findBase': 'It finds one commit.',
  'QueueStateService.findLandedRun': 'It finds one run.',
  'MirrorService.listClusters': 'It names every cluster, and takes no filter.',
  'MirrorService.listRemovedProjects': 'No project is removed here, and it takes no filter.',
  'RemovalService.listUnlanded': 'Several services answer it, each with its own rule. See projects.test.ts.',
  'RegenerationService.listRegenerations': 'No lockfile conflicts here. See test/ecosystems.',
  'PullService.listPulls': 'No origin is on a forge here. See test/long/pull-requests.',
  'RunStateService.listRunners': 'One runner serves every cluster here, and it takes no filter.',
};

export function listCalls(world: World): Record<string, ListCall> {
  return { ...taskCalls(world), ...registryCalls(world), ...memoryCalls(world), ...gitCalls(world) };
}
