import type { Finding } from '@steward/api/agent_registry/v1/run';
import type { Runner } from '@steward/api/internal/agent_registry/v1/run';
import type { RunInput } from '@steward/workflows';
import { escalate, type Notifier } from '../../../host';
import { runnerIsShort } from '../../wording';

/** Tells a person once of each time that a runner is low on something. The runner turns work away by itself. */
export async function alertOnShortages(
  notifier: Notifier,
  { projectId, dryRun }: RunInput,
  runners: Runner[],
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { id, host, shortage, shortSince = 0 } of runners) {
    if (!shortage) continue;
    if (!dryRun)
      await escalate(notifier, {
        projectId,
        key: `short/${id}/${shortSince}`,
        content: runnerIsShort(host, shortage),
      });
    findings.push({
      kind: 'low_resources',
      runner: host,
      detail: `it ${shortage}`,
      ageMs: Math.max(0, Date.now() - shortSince),
      action: 'tell a person, once; it is given no new work',
    });
  }
  return findings;
}
