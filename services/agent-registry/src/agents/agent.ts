import type { Program } from '@steward/api/internal/agent_registry/v1/session';
import { newEvent, type HasOutbox } from '@steward/service';
import { isQueueTrigger } from '../triggers/trigger';
import type { AgentSettings, Role } from './settings';

export interface AgentRecord extends AgentSettings, HasOutbox {
  cluster: string;
  projectId: string;
  name: string;
  role: Role;
  maxConcurrentTasks: number;
  outside: boolean;
  createdBy: string;
  createdAt: Date;
  requestId?: string;
  /** Set when Steward itself stopped it. */
  stopReason?: string;
  /** The last event that a condition turned away. */
  lastMiss?: { at: Date; event: string; reason: string };
}

export const agentChanged = (agent: AgentRecord) => newEvent('agent_changed', agent, { agent: agent.name });

export function isDispatched(agent: AgentRecord): boolean {
  return agent.workerMode === 'ephemeral' && agent.provider !== undefined;
}

export function servesQueue({ stewardFocus, triggers = [] }: AgentRecord): boolean {
  return stewardFocus === 'merge' && (triggers.length === 0 || triggers.some(isQueueTrigger));
}

/** While a project has such an agent, every change needs a review, whether or not the agent can give one now. */
export function isReviewer({ stewardFocus, provider }: AgentRecord): boolean {
  return stewardFocus === 'merge' && provider !== undefined;
}

export const whyDisabled = ({ name }: AgentRecord) =>
  `it is disabled. Run "steward agent set ${name} --max-concurrent 1".`;

/** Why a merge steward gives the queue neither gate slots nor reviews, as the end of a sentence. */
export function whyOffQueue(agent: AgentRecord): string | undefined {
  const { name } = agent;
  if (agent.stopped) return `it is stopped. Run "steward agent start ${name}".`;
  if (agent.maxConcurrentTasks === 0) return whyDisabled(agent);
  if (!servesQueue(agent))
    return `none of its triggers is the queue's. Run "steward agent set ${name} --on task_review_ready".`;
  return undefined;
}

export function takesReviews(agent: AgentRecord): boolean {
  return isReviewer(agent) && !whyOffQueue(agent);
}

/** The ways to run it, in the order in which they are tried. */
export function programsOf({
  provider,
  command,
  model,
  executable,
  fallbackExecutables = [],
}: AgentRecord): Program[] {
  if (!provider) return [];
  return [executable, ...fallbackExecutables].map((one) => ({ provider, command, model, executable: one }));
}
