import { asAgentIn, hasRole, type Caller } from '@steward/service';
import type { Context } from '../context';
import { getTask } from '../tasks/read';
import type { Claim } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';

/** As `asAgentIn`, for a write under a claim. An operator may act on any claim, and does so as itself. */
export async function asAgentOn(
  context: Context,
  caller: Caller,
  { id, agent }: { id: string; agent?: string },
  /** The task, if it has been read already. */
  seen?: TaskRecord,
): Promise<Caller> {
  if (agent && !caller.agent) context.noteActivity(caller, agent);
  if (!caller.agent || hasRole(caller, 'operator')) return caller;
  return asAgentIn(context, caller, (seen ?? (await getTask(context.store, caller.cluster, id))).projectId);
}

/** Counts something done under a claim as its agent's activity, whichever token did it. */
export function noteWorkUnder({ noteActivity }: Context, cluster: string, claim: Claim): void {
  if (!claim.bySession) noteActivity({ cluster, role: 'agent', tokenId: claim.tokenId }, claim.agent, true);
}
