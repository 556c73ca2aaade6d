import type { Suspicion, Verdict } from '@steward/api/internal/task/v1/queue';

export function describeSuspicion({ cause, path = '', gateId }: Suspicion): string {
  const file = JSON.stringify(path);
  const sentences: Partial<Record<string, string>> = {
    named: `The failure of ${gateId} names ${file}, which it changes.`,
    like_name: `It changes ${file}, which is named like a test that failed in ${gateId}.`,
    imported: `It changes ${file}, which a test that failed in ${gateId} imports.`,
    history: `It changes ${file}, which has broken a test before that failed in ${gateId}.`,
    probe: `The failed tests alone failed again in ${gateId}, where no other change could be the cause.`,
  };
  return sentences[cause] ?? `The gate failed in ${gateId}, where no other change could be the cause.`;
}

export function describeBlame({ suspicion, gateId = '', failedGateIds, baseGateId = '' }: Verdict) {
  const others = failedGateIds.filter((id) => id !== gateId);
  return {
    suspicion: suspicion && describeSuspicion(suspicion),
    proof: `The whole gate failed with it in ${gateId}, and passed on the same tree without it in ${baseGateId}. It also failed in ${others.join(', ')}.`,
  };
}
