import type { Stack } from '../../harness';
import type { TestForge } from '../../harness/forges/forge';
import { aroundScenarios } from './around.scenarios';
import { batchCheckScenarios } from './batch-checks.scenarios';
import { batchLandingScenarios } from './batch-landing.scenarios';
import { batchPeopleScenarios } from './batch-people.scenarios';
import { ownPullRequestScenarios } from './own.scenarios';

/** What must hold on every forge. */
export function pullRequestScenarios(stack: Stack, forge: TestForge) {
  batchLandingScenarios(stack, forge);
  batchCheckScenarios(stack, forge);
  batchPeopleScenarios(stack, forge);
  ownPullRequestScenarios(stack, forge);
  aroundScenarios(stack, forge);
}
