import type { Context } from '../context';
import { pauseIds, resume } from '../limits/accounts';
import { programsOf, type AgentRecord } from './agent';

/** Longer than the five minutes that a runner gives a program to start. */
export const CHECK_TIMEOUT_MS = 7 * 60_000;

/** What keeps the agent's programs from working, on one runner. */
export async function checkAgent({ runtime, store }: Context, agent: AgentRecord): Promise<string[]> {
  const { cluster, projectId } = agent;
  const programs = programsOf(agent).filter(({ provider }) => provider !== 'command');
  const found = await Promise.all(
    programs.map(async (program) => {
      const { problem } = await runtime
        .peers(cluster)
        .runner.checkProgram({ projectId, program }, { timeoutMs: CHECK_TIMEOUT_MS });
      if (!problem)
        await resume(store, cluster, {
          _id: { $in: pauseIds(agent, program) },
          reason: { $ne: 'usage_limit' },
        });
      return problem ?? [];
    }),
  );
  return found.flat();
}
