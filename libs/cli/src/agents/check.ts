import { StewardError, type Agent, type Steward } from '@steward/sdk';
import type { Invocation } from '../invocation';
import { withProgress } from '../output/progress';
import { note } from '../output/text';
import { lacksProvider } from './render';

interface AgentCheck {
  name: string;
  ok: boolean;
  detail: string;
}

const hasProgram = ({ provider }: Agent) => provider !== undefined && provider !== 'command';

async function problemsOf(steward: Steward, { id, name }: Agent): Promise<string[]> {
  try {
    const label = `Starting the program of ${name}, which has 5 minutes for that`;
    return await withProgress(label, () => steward.checkAgent(id));
  } catch (error) {
    if (!(error instanceof StewardError)) throw error;
    return [`It could not be checked: ${error.message}`];
  }
}

/** Says at once why an agent that has just been set up would do nothing. */
export async function warnIfIdle(
  steward: Steward,
  agent: Agent,
  { checkProgram = true } = {},
): Promise<void> {
  const { name } = agent;
  if (lacksProvider(agent))
    note(
      `${name} has no provider, so it will not be dispatched. Give it one with \`steward agent set ${name} --provider <provider>\` or \`--command <command>\`.`,
    );
  if (agent.role === 'steward' && !agent.stopped && agent.maxConcurrentTasks > 0) {
    const { state, reasons } = await steward.explainAgent(agent.id);
    if (state === 'blocked') note(`${name} cannot run yet. ${reasons[0] ?? ''}`);
  }
  if (checkProgram && hasProgram(agent))
    for (const problem of await problemsOf(steward, agent)) note(`${name} cannot work yet: ${problem}`);
}

/** For `steward doctor`: one check for each different program that the cluster's agents use. */
export async function checkAgents(cli: Invocation): Promise<AgentCheck[]> {
  try {
    return await checkPrograms(cli.cluster());
  } catch (error) {
    // With no stack there are no agents to check, and the other checks say why there is none.
    if (error instanceof StewardError) return [];
    throw error;
  }
}

async function checkPrograms(cluster: Steward): Promise<AgentCheck[]> {
  const projects = await cluster.listProjects();
  const checks: AgentCheck[] = [];
  for (const project of projects) {
    const agents = (await cluster.forProject(project.id).listAgents()).filter(hasProgram);
    const programOf = (it: Agent) =>
      JSON.stringify([it.provider, it.command, it.model, it.executable, it.fallbackExecutables]);
    for (const [program, agent] of new Map(agents.map((it) => [programOf(it), it]))) {
      const names = agents.filter((it) => programOf(it) === program).map(({ name }) => name);
      const problems = await problemsOf(cluster, agent);
      checks.push({
        name: `agent ${projects.length > 1 ? `${project.name}/` : ''}${names.join(', ')}`,
        ok: problems.length === 0,
        detail: problems.join('\n') || `${agent.provider ?? ''} starts, and reports no missing login`,
      });
    }
  }
  return checks;
}
