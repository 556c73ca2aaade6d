import type { NewAgent } from '@steward/sdk';
import { agentScript, type Rule, type Step } from './agent-script';
import type { TestProject } from './project';

/** Registers an agent whose program follows these rules. It is a worker unless `role` says otherwise. */
export async function scripted(project: TestProject, agent: NewAgent & { role?: string }, rules: Rule[]) {
  const script = agentScript(project.scratch, rules);
  await project.steward.registerAgent({ role: 'worker', ...agent, provider: 'acp', command: script.command });
  return script;
}

export function release(agent: string, task = '{{STEWARD_TASK_ID}}'): Step {
  return { tool: 'acs_release_work', args: { agent_id: agent, task_id: task } };
}

/** The text of an agent's newest session. */
export async function transcriptOf({ steward }: TestProject, agent: string) {
  const [session] = await steward.listSessions({ agent, limit: 1 });
  let all = '';
  if (session) for await (const { text } of steward.readTranscript(session.id)) all += `${text}\n`;
  return all;
}
