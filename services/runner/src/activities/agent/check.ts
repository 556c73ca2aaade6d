import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { checkProgram } from '@steward/agent-client';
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
    checkProgram: rpc('runner', z.custom<CheckProgramRequest>(), async (request, { cluster }) => ({
      problem: await findProblem(peers(cluster), machine, request),
    })),
    checkSandbox: rpc('runner', z.object({}), async () => ({ problem: await sandboxProblem() })),
  };
}

/** Why a program could not start a session of this project here, if it could not. */
async function findProblem(
  peers: Peers,
  machine: Machine,
  { projectId, program: stored }: CheckProgramRequest,
): Promise<string | undefined> {
  const program = agentProgram(stored);
  if (!program) return undefined;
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
    return obstacle && masked(obstacle.message, settings.masked);
  } catch (error) {
    if (error instanceof SandboxError) return error.message;
    throw error;
  }
}
