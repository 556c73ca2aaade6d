// The answers that come from the state of the agents and runners.
import type { Hindrance } from '@steward/api/internal/agent_registry/v1/staffing';
import type { Claim } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';
import { answer, type Answer, type Facts, type Reason } from './facts';

const ofAnyAgent: Partial<Record<string, Reason>> = {
  budget: 'budget',
  usage_limit: 'usage_limit',
  account: 'account_paused',
  no_runner: 'no_runner',
};

const waits = {
  worker: { busy: 'workers_busy', otherwise: 'no_worker' },
  review: { busy: 'in_review', otherwise: 'no_reviewer' },
  gate: { busy: 'queued', otherwise: 'no_merge_steward' },
} as const;

export function hindered(need: keyof typeof waits, { kind, detail, next }: Hindrance, facts: Facts): Answer {
  const reason = ofAnyAgent[kind] ?? waits[need][kind === 'busy' ? 'busy' : 'otherwise'];
  return answer(reason, `waits for a ${need}, and ${detail}`, next + facts.projectFlag);
}

export function dispatchPaused(
  { paused, projectFlag }: Facts,
  need: 'worker' | 'review',
): Answer | undefined {
  if (!paused) return undefined;
  return answer(
    'paused',
    `waits for a ${need}, and dispatch is paused`,
    `steward project resume${projectFlag}`,
  );
}

const down = (what: string) => answer('service_down', `waits for ${what}`, 'steward status');

export const registryDown = down('the agent-registry service, which does not answer');

/** For a task whose next step would otherwise come by itself. */
export function outage({ staffing }: Facts): Answer | undefined {
  if (!staffing) return registryDown;
  return staffing.outage ? down(staffing.outage) : undefined;
}

export function noRunner({ staffing }: Facts): Answer | undefined {
  if (staffing?.hasRunner !== false) return undefined;
  return answer('no_runner', 'waits for a runner, and none is alive', 'steward status');
}

/** For a task that a worker or a reviewer holds. */
export function held({ _id }: TaskRecord, claim: Claim, facts: Facts): Answer {
  const { agent, bySession, tokenId: session, review } = claim;
  const request = facts.staffing?.requests.find(({ sessionId }) => sessionId === session);
  if (request) {
    const predicate = `waits for a person to allow or deny what ${agent} asks: ${request.description}`;
    return answer('permission_request', predicate, `steward permission allow ${request.id}`);
  }
  const next = bySession ? `steward session logs ${session}` : `steward task history ${_id}`;
  return (
    (bySession ? noRunner(facts) : undefined) ??
    (review
      ? answer('in_review', `is being reviewed by ${agent}`, next)
      : answer('working', `is being worked on by ${agent}`, next))
  );
}
