import type { Check, Forge, Rules } from './forge';
import { cancelledOf } from './standing';

/**
 * Has the forge run the required checks again that were cancelled, and returns all checks as they stand then.
 * Those that are still `cancelled` run again only for another commit, or at a person's request.
 */
export async function rerunCancelled(forge: Forge, rules: Rules, checks: Check[]): Promise<Check[]> {
  const now = new Map<Check, Check>();
  for (const check of cancelledOf(rules, checks))
    now.set(check, { ...check, state: await forge.rerun(check) });
  return checks.map((check) => now.get(check) ?? check);
}
