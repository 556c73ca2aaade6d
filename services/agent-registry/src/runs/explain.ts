import type { ExplainAgentResponse } from '@steward/api/agent_registry/v1/run';
import { isDispatched, isReviewer, servesQueue, whyDisabled, type AgentRecord } from '../agents/agent';
import type { Context } from '../context';
import { readLimits } from '../limits/admission';
import { commonShortage, liveRunners } from '../runners/runners';
import { nextTime } from '../triggers/schedule';
import { defaultTriggers, laneOf, makesWork, triggersOf, whyNoRuns } from '../triggers/stewards';
import type { Trigger } from '../triggers/trigger';
import { summaryProjection, toRun } from './run';

type Remark = string | false | undefined;

const sentences = (remarks: Remark[]) =>
  remarks.flatMap((remark) => (remark ? remark.replace(/^it(s?) /, 'It$1 ').replace(/(?<!\.)$/, '.') : []));

export async function explainAgent(context: Context, agent: AgentRecord): Promise<ExplainAgentResponse> {
  const { store, runtime } = context;
  const { cluster, projectId, name, role } = agent;
  const scope = { cluster, projectId };
  const [obstacles, sessions, running, waiting, queued, last] = await Promise.all([
    obstaclesOf(context, agent),
    store.sessions.find({ ...scope, agent: name, running: true, kind: { $ne: 'run' } }).toArray(),
    store.runs.distinct('_id', { ...scope, agent: name, status: 'running' }),
    store.runs.distinct('_id', { ...scope, agent: name, status: 'waiting' }),
    store.runs.countDocuments({ ...scope, lane: laneOf(agent), status: 'queued' }),
    store.runs.findOne({ ...scope, agent: name }, { sort: { rank: 1 }, projection: summaryProjection }),
  ]);
  const work = [...running, ...sessions.map(({ _id, taskId }) => taskId ?? _id)];
  const times = (whyNoRuns(agent) ? [] : triggersOf(agent)).flatMap((trigger) =>
    trigger.type === 'cron' ? nextTime(trigger.schedule, trigger.timezone).getTime() : [],
  );
  const { lastMiss } = agent;
  return {
    agent: name,
    state: obstacles.length > 0 ? 'blocked' : work.length > 0 ? 'working' : 'idle',
    reasons: [
      ...obstacles,
      ...sentences([
        work.length > 0 && `it is working on ${work.join(', ')}`,
        ...waiting.map((id) => `its run ${id} is waiting. See "steward run show ${id}"`),
        queued > 0 && `${queued} of its runs ${queued === 1 ? 'is' : 'are'} queued`,
        ...(role === 'steward' ? causesOf(agent) : [causeOf(agent)]),
        lastMiss &&
          `its condition on the ${lastMiss.event} of ${lastMiss.at.toISOString()} ${lastMiss.reason}`,
      ]),
    ],
    nextRunAt: times.length > 0 ? new Date(Math.min(...times)) : undefined,
    defaultTriggers: defaultTriggers[agent.stewardFocus ?? ''] ?? [],
    lastRun: last ? toRun(runtime.config, last) : undefined,
  };
}

async function obstaclesOf({ store, findProject }: Context, agent: AgentRecord): Promise<string[]> {
  const { cluster, projectId, name, role, stewardFocus, playbookId } = agent;
  if (agent.outside) return [];
  const [{ paused }, admit, runners, shortage, playbook] = await Promise.all([
    findProject(cluster, projectId),
    readLimits(store, { cluster, projectId }),
    liveRunners(store, cluster),
    commonShortage(store, cluster),
    playbookId ? store.playbooks.findOne({ playbookId }, { sort: { version: -1 } }) : undefined,
  ]);
  const own =
    role === 'steward'
      ? whyNoRuns(agent)
      : agent.maxConcurrentTasks === 0
        ? whyDisabled(agent)
        : !agent.provider && `it has no provider. Run "steward agent set ${name} --provider <provider>".`;
  const needsAgent = playbook
    ? playbook.steps.some(({ kind }) => kind === 'instruction')
    : !['recovery', 'docs', 'cleanup'].includes(stewardFocus ?? '');
  return sentences([
    own || (needsAgent && admit(agent).hold),
    paused &&
      (isDispatched(agent) || makesWork(agent)) &&
      'The project is paused. Run "steward project resume".',
    runners.length === 0 && 'No runner is alive. See "steward status".',
    stewardFocus !== 'recovery' && shortage && `No runner takes new work: ${shortage}`,
  ]);
}

function causeOf(agent: AgentRecord): string {
  if (agent.outside) return 'it is an outside agent, which claims tasks itself';
  return agent.workerMode === 'ephemeral'
    ? `it is given ready tasks, up to ${agent.maxConcurrentTasks} at once. "steward task ready" lists them`
    : `it runs when a person starts it: "steward agent start ${agent.name}"`;
}

function causesOf(agent: AgentRecord): Remark[] {
  const { name, stewardFocus } = agent;
  const triggers = triggersOf(agent);
  if (stewardFocus !== 'merge')
    return triggers.length > 0
      ? triggers.map(describe)
      : [`it has no trigger, so it runs only by "steward agent run ${name}"`];
  return [
    servesQueue(agent)
      ? 'it serves the merge queue as changes come. See "steward queue status"'
      : 'it does not serve the merge queue: that takes --on task_review_ready, or no trigger',
    isReviewer(agent) && `it has a provider, so no change lands without a review`,
    ...triggers.map(describe),
  ];
}

function describe(trigger: Trigger): string {
  return trigger.type === 'cron'
    ? `it runs on the schedule "${trigger.schedule}", in ${trigger.timezone ?? 'UTC'}`
    : `it runs on ${trigger.event}${trigger.condition ? ` when ${trigger.condition}` : ''}`;
}
