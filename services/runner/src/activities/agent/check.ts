import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { checkProgram, findProviders, type AgentProgram, type Obstacle } from '@steward/agent-client';
import type { FoundProvider } from '@steward/api/agent_registry/v1/agent';
import type { CheckProgramRequest } from '@steward/api/internal/runner/v1/runner';
import { rpc, type Peers, type Runtime } from '@steward/service';
import { z } from 'zod';
import { withSlot, type Machine } from '../../host';
import { SandboxError, sandboxIn, sandboxProblem, widen } from '../../workspace';
import { agentProgram } from './context';
import { masked } from './reporter';
import { projectStorage } from './storage';

export function checkHandlers({ peers }: Runtime, machine: Machine) {
  return {
    checkProgram: rpc('runner', z.custom<CheckProgramRequest>(), async (request, { cluster }) => {
      const program = agentProgram(request.program);
      if (!program) return {};
      const obstacle = await findObstacle(peers(cluster), machine, request.projectId, program);
      return { problem: obstacle?.message };
    }),
    checkProviders: rpc(
      'runner',
      z.object({ projectId: z.string() }),
      async ({ projectId }, { cluster }) => ({
        providers: await tryProviders(peers(cluster), machine, projectId),
      }),
    ),
    checkSandbox: rpc('runner', z.object({}), async () => ({ problem: await sandboxProblem() })),
  };
}

async function tryProviders(peers: Peers, machine: Machine, projectId: string): Promise<FoundProvider[]> {
  const { env } = await peers.mirror.getRunSettings({ projectId, purpose: 'agent' });
  return Promise.all(
    findProviders(env.PATH ?? process.env.PATH ?? '').map(async ({ provider, title, state, install }) => {
      if (state !== 'installed') return { provider, title, state, install };
      const obstacle = await findObstacle(peers, machine, projectId, { provider });
      if (!obstacle) return { provider, title, state: 'ready' };
      const { outcome, message: problem } = obstacle;
      return { provider, title, state: outcome === 'not-logged-in' ? 'not_logged_in' : 'failed', problem };
    }),
  );
}

/** Why a program could not start a session of this project here, if it could not. */
async function findObstacle(
  peers: Peers,
  machine: Machine,
  projectId: string,
  program: AgentProgram,
): Promise<Obstacle | undefined> {
  const settings = await peers.mirror.getRunSettings({ projectId, purpose: 'agent' });
  try {
    const obstacle = await withSlot(machine, async (slot) => {
      const cwd = await mkdtemp(join(slot.TMPDIR, 'check-'));
      const sandbox = await sandboxIn(machine, settings, join(slot.TMPDIR, 'home'));
      return checkProgram(program, {
        cwd,
        env: { ...settings.env, ...slot, TMPDIR: cwd },
        recordsDir: machine.processes,
        sandbox: sandbox && widen(sandbox, { writable: [cwd] }),
        storage: projectStorage(machine, projectId),
      });
    });
    return obstacle && { ...obstacle, message: masked(obstacle.message, settings.masked) };
  } catch (error) {
    if (error instanceof SandboxError) return { outcome: 'failed', message: error.message };
    throw error;
  }
}
