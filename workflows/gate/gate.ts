import { proxyActivities } from '@temporalio/workflow';

export interface GateInput {
  gateId: string;
  projectId: string;
  commit: string;
  tree: string;
  baseCommit: string;
  /** The branch that the commit is to land on. */
  target: string;
  gateDigest: string;
  attempt: number;
  /** Makes it a probe, which runs only the failed tests of this gate. */
  probeOf?: string;
  /** It holds a fork's change. */
  untrusted?: true;
  taskId?: string;
  traceparent?: string;
}

export interface TrialInput {
  projectId: string;
  commit: string;
  traceparent?: string;
}

export interface TrialCheck {
  name: 'setup' | 'gate' | 'network';
  ok: boolean;
  detail: string;
  durationMs: number;
}

export interface GateTimers {
  heartbeatMs: number;
}

export interface GateActivities {
  runGate: (input: GateInput) => Promise<void>;
  tryGate: (input: TrialInput) => Promise<TrialCheck[]>;
}

/** The activity reports the verdict itself. It fails only by a fault of a runner, so it is retried for ever. */
export async function gate(input: GateInput, timers: GateTimers): Promise<void> {
  await activities(timers).runGate(input);
}

export function gateTrial(input: TrialInput, timers: GateTimers): Promise<TrialCheck[]> {
  return activities(timers, 3).tryGate(input);
}

function activities({ heartbeatMs }: GateTimers, maximumAttempts?: number): GateActivities {
  return proxyActivities<GateActivities>({
    startToCloseTimeout: '365 days',
    heartbeatTimeout: heartbeatMs,
    retry: { initialInterval: '200 ms', maximumInterval: '10 seconds', maximumAttempts },
    // Otherwise every gate would run on the runner that started it.
    allowEagerDispatch: false,
  });
}
