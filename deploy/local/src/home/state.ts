import { rmSync } from 'node:fs';
import type { Build } from '@steward/local-access';
import { endProcess, endRecordedProcesses, type ProcessIdentity } from '@steward/process';
import { readJson, writeAtomically } from './files';
import { layout } from './layout';
import type { Ports } from './ports';

/** How long a process has between SIGTERM and SIGKILL. The services give themselves 25 s. */
export const STOP_GRACE_MS = 30_000;

export type ProcessName = 'supervisor' | 'mongodb' | 'nats' | 'temporal' | 'services';

/** What the supervisor is running. It outlives a supervisor that is killed. */
export interface StackState {
  phase: 'starting' | 'running' | 'stopping';
  ports: Ports;
  build?: Build;
  /** For the stack that replaces it in an upgrade. */
  settings?: Record<string, string>;
  processes: Partial<Record<ProcessName, ProcessIdentity>>;
}

export function readState(home: string): StackState | undefined {
  return readJson(layout(home).state) as StackState | undefined;
}

export function saveState(home: string, state: StackState): void {
  writeAtomically(layout(home).state, JSON.stringify(state));
}

/** Ends what an earlier supervisor left running, the services first. The caller holds the home's lock. */
export async function clearLastRun(home: string): Promise<void> {
  const { services, mongodb, nats, temporal } = readState(home)?.processes ?? {};
  for (const tier of [[services], [mongodb, nats, temporal]]) {
    await Promise.all(tier.flatMap((identity) => (identity ? endProcess(identity, STOP_GRACE_MS) : [])));
  }
  const paths = layout(home);
  await endRecordedProcesses(paths.records);
  rmSync(paths.address, { force: true });
  rmSync(paths.state, { force: true });
}
