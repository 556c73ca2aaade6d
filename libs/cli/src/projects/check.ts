import type { Steward } from '@steward/sdk';
import { isTerminal, paintState } from '../output/colour';
import { fields } from '../output/layout';
import { withProgress } from '../output/progress';
import { note } from '../output/text';
import { duration } from '../output/time';

type CheckResult = Awaited<ReturnType<Steward['checkProject']>>;
export type Check = CheckResult['checks'][number];

export function checkProject(steward: Steward): Promise<CheckResult> {
  const label = 'Trying the origin, the setup and the gate';
  if (!isTerminal(process.stderr)) note(`${label}…`);
  return withProgress(label, () => steward.checkProject());
}

export function renderChecks(checks: Check[]): string {
  const rows = checks.map(
    ({ name, ok, durationMs, detail }) =>
      [name, `${paintState(ok ? 'ok' : 'failed')} (${duration(durationMs)})  ${detail}`] as const,
  );
  return fields(Object.fromEntries(rows));
}
