import { InvalidInputError, present, StewardError } from '@steward/api';
import type { AgentPrompt } from '@steward/api/agent_registry/v1/role';
import type { Task } from '@steward/api/task/v1/task';
import { MOST_BLOCKERS, rolePrompt, systemPrompt, taskPrompt } from '@steward/prompts';
import { gateCommand, type Peers } from '@steward/service';
import type { AgentRecord } from '../agents/agent';
import type { Context } from '../context';

const GUIDANCE_TIMEOUT_MS = 5000;

export async function buildAgentPrompt(
  { store, runtime, findOverrides, findProject }: Context,
  agent: AgentRecord,
  wanted: { task?: Task; additionalInstructions?: string; promptsVersion?: string },
): Promise<AgentPrompt> {
  const { cluster, name, roleDefinitionRef } = agent;
  const gate = wanted.task && gateCommand(await findProject(cluster, agent.projectId));
  const [overrides, definition, task] = await Promise.all([
    findOverrides(agent, wanted.promptsVersion),
    roleDefinitionRef ? store.roleDefinitions.findOne({ cluster, _id: roleDefinitionRef }) : undefined,
    wanted.task && describeTask(runtime.peers(cluster), agent, wanted.task, gate),
  ]);
  const { prompt, parts } = rolePrompt(agent, overrides);
  // A definition can be removed at the very moment at which an agent is given it.
  const lost =
    definition === null ? [`the role definition of ${name} has been removed. Give it another.`] : [];
  return {
    systemPrompt: systemPrompt({
      role: prompt,
      definition: definition?.systemPrompt,
      agent: name,
      instructions: wanted.additionalInstructions ?? '',
    }),
    taskPrompt: task?.prompt ?? '',
    behaviors: definition?.behaviors ?? {},
    parts,
    warnings: [...overrides.warnings, ...lost, ...(task?.warnings ?? [])],
  };
}

async function describeTask(peers: Peers, agent: AgentRecord, task: Task, gate?: string) {
  const read = async (id: string) => present((await peers.tasks.getTask({ id })).task);
  if (task.projectId !== agent.projectId) {
    const message = `taskId names ${task.id}, which belongs to another project than ${agent.name}`;
    throw new InvalidInputError(message, { field: 'taskId' });
  }
  const [blockers, root, { guidance, warnings }] = await Promise.all([
    Promise.all([...new Set([...task.blockedBy, ...task.after])].slice(0, MOST_BLOCKERS).map(read)),
    task.fixes ? read(task.fixes) : undefined,
    askForGuidance(peers, task),
  ]);
  return { prompt: taskPrompt({ task, blockers, root, guidance, gate }), warnings };
}

/** Work goes on without the memory service. */
async function askForGuidance({ guidance }: Peers, task: Task) {
  try {
    const { text } = await guidance.guideTask({ task }, { timeoutMs: GUIDANCE_TIMEOUT_MS });
    return { guidance: text, warnings: [] };
  } catch (error) {
    if (!(error instanceof StewardError)) throw error;
    return { guidance: '', warnings: [`the memory service gave no guidance: ${error.message}`] };
  }
}
