import { StaffingServiceDefinition, type Hindrance } from '@steward/api/internal/agent_registry/v1/staffing';
import { cachedUntil, endpoint, field, rpc, type Endpoint, type Peers } from '@steward/service';
import { z } from 'zod';
import { isDispatched, isReviewer } from '../agents/agent';
import type { Context } from '../context';
import { liveRunners } from '../runners/runners';
import type { Scope } from '../scope';
import type { Store } from '../store';
import { readAgents, readStaff } from './capacity';
import { leastOf, whyOff } from './hindrance';
import { pendingRequests } from './permissions';

const HEALTH_TIMEOUT_MS = 2500;
const HEALTH_TTL_MS = 5000;

/** With a name that is free, so that the command works. */
async function nobody(
  store: Store,
  scope: Scope,
  what: string,
  stem: string,
  flags: string,
): Promise<Hindrance> {
  const taken = await store.agents.distinct('name', { ...scope, name: { $regex: `^${stem}-` } });
  let number = 1;
  while (taken.includes(`${stem}-${number}`)) number++;
  const next = `steward agent register ${stem}-${number} ${flags}`;
  return { kind: 'absent', detail: `the project has no ${what}`, next };
}

async function staffingOf(store: Store, scope: Scope) {
  const agents = await readAgents(store, scope);
  const [staff, runners, requests, noWorker, noSteward] = await Promise.all([
    readStaff(store, scope, agents),
    liveRunners(store, scope.cluster),
    pendingRequests(store, scope),
    nobody(store, scope, 'worker that Steward starts', 'e-worker', '--role worker --provider claude-code'),
    nobody(store, scope, 'merge steward', 'm-steward', '--role steward --focus merge'),
  ]);
  const { hindrance, load, shortage, room } = staff;
  const [workers, reviewers] = [agents.filter(isDispatched), agents.filter(isReviewer)];
  const ofRunners = shortage
    ? { kind: 'no_runner', detail: `no runner takes new work: ${shortage}`, next: 'steward status' }
    : room === 0
      ? { kind: 'busy', detail: 'the runners are full', next: 'steward session list --running' }
      : undefined;
  const free = workers.reduce((sum, it) => sum + (hindrance(it) ? 0 : it.maxConcurrentTasks - load(it)), 0);
  return {
    workers: leastOf(workers.map(hindrance), noWorker) ?? ofRunners,
    reviewers: leastOf(reviewers.map(hindrance), noSteward) ?? ofRunners,
    gates: leastOf(agents.filter(({ stewardFocus }) => stewardFocus === 'merge').map(whyOff), noSteward),
    hasRunner: runners.length > 0,
    freeSlots: Math.min(free, room ?? Infinity),
    reviewerNames: reviewers.map(({ name }) => name),
    requests,
  };
}

async function findOutage({ gitHealth, runnerHealth }: Peers): Promise<string | undefined> {
  const promptly = { timeoutMs: HEALTH_TIMEOUT_MS };
  const reports = await Promise.all([
    gitHealth
      .listProblems({}, promptly)
      .catch((error: unknown) => ({ problems: [(error as Error).message] })),
    // A runner tells of Temporal. One that does not answer may be only one of many.
    runnerHealth.listProblems({}, promptly).catch(() => ({ problems: [] })),
  ]);
  const [ofGit, ofRunner] = reports.map(({ problems }) => problems[0]);
  return ofGit ? `the git service: ${ofGit}` : ofRunner && `a runner: ${ofRunner}`;
}

export function staffingEndpoint({ store, runtime }: Context): Endpoint {
  const outages = cachedUntil<string | undefined>(runtime.bus, [], HEALTH_TTL_MS);
  return endpoint(StaffingServiceDefinition, {
    getStaffing: rpc(
      'service',
      z.object({ projectId: field.reference }),
      async ({ projectId }, { cluster }) => {
        const [staffing, outage] = await Promise.all([
          staffingOf(store, { cluster, projectId }),
          outages('', () => findOutage(runtime.peers(cluster))),
        ]);
        return { ...staffing, outage };
      },
    ),
  });
}
