import { isRefusal } from '@steward/api';
import type { Finding } from '@steward/api/agent_registry/v1/run';
import { inSpan } from '@steward/service';
import type { RunFailure, RunInput, StepFailure } from '@steward/workflows';
import { ApplicationFailure } from '@temporalio/common';
import { heartbeating, isUnexpected, messageOf, tries, type Context } from '../../host';

/** From this try on, a fault of the runner fails the run. */
const MOST_TRIES = 3;
const MOST_FINDINGS = 1000;

/** An outcome that is no fault of the runner. The workflow decides what follows, so Temporal does not retry it. */
export function failure(message: string, type: RunFailure | StepFailure = 'stepFailed'): ApplicationFailure {
  return ApplicationFailure.create({ type, message, nonRetryable: true, category: 'BENIGN' });
}

/** Going on from a snapshot that lacks some of the work would land only part of a change. */
export function requireSaved({ unsaved }: { unsaved?: string }): void {
  if (unsaved) throw failure(`The work of the earlier steps could not all be saved. ${unsaved}`);
}

/** Has Temporal try the activity again. */
export function notYet(message: string): ApplicationFailure {
  return ApplicationFailure.create({ message, category: 'BENIGN' });
}

type Handler = (run: RunInput, ...args: never[]) => Promise<unknown>;

/** Gives each activity a span and heartbeats, and ends the retries of one that cannot succeed. */
export function asActivities(handlers: object): Record<string, Handler> {
  const wrap =
    (name: string, handler: Handler): Handler =>
    async (run, ...args) => {
      const { runId, agent, traceparent: parent } = run;
      try {
        return await heartbeating(() =>
          inSpan(name, { parent, attributes: { runId, agent } }, () => handler(run, ...args)),
        );
      } catch (error) {
        if (isRefusal(error, 'run_ended')) throw failure(error.message, 'runEnded');
        if (error instanceof ApplicationFailure || !isUnexpected(error) || tries() < MOST_TRIES) throw error;
        throw ApplicationFailure.nonRetryable(`The runner could not carry it out: ${messageOf(error)}`);
      }
    };
  return Object.fromEntries(
    Object.entries(handlers as Record<string, Handler>).map(([name, it]) => [name, wrap(name, it)]),
  );
}

export async function recordFindings({ peers }: Context, run: RunInput, findings: Finding[]): Promise<void> {
  if (findings.length > 0)
    await peers.runState.recordFindings({ run, findings: findings.slice(0, MOST_FINDINGS) });
}
