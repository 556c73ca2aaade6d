import { UnavailableError } from '@steward/api';
import type { Proposal } from '@steward/api/internal/git/v1/forge';
import { keep } from '../mirror/keep';
import { explainRejection } from '../origin/access';
import { branchOnOrigin } from '../origin/listing';
import type { Origin } from '../origin/origin';
import { push } from '../origin/push';
import type { Cleared } from '../scan/clear';

/** Points the pull request's branch at `tip`, and never over a commit of somebody else's. */
export async function publish(origin: Origin, { branch, tips }: Proposal, tip: Cleared) {
  const from = await branchOnOrigin(origin, branch);
  if (from === tip) return undefined;
  if (from && !tips.includes(from)) return { outcome: 'taken_over', detail: `somebody pushed to ${branch}` };

  await keep(origin.mirror, [tip]);
  const { outcome, words } = await push(origin, [{ branch, from: from ?? '', to: tip }]);
  if (outcome === 'accepted') return undefined;
  if (outcome === 'refused' && !words.includes('stale info'))
    return { outcome: 'rejected', detail: explainRejection(words) };
  throw new UnavailableError(`the push of ${branch} to ${origin.url} did not go through: ${words}`, {
    reason: 'origin_unreachable',
  });
}
