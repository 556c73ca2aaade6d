import { UnavailableError } from '@steward/api';
import { currentTraceparent, field, newId, rpc } from '@steward/service';
import type { gateTrial } from '@steward/workflows';
import { WorkflowFailedError, type Client } from '@temporalio/client';
import { rootCause } from '@temporalio/common';
import { z } from 'zod';
import { promptly, workflowId, workflowOptions } from '../../host';
import { gateTimers } from '.';

const trial = z.object({
  projectId: field.reference,
  commit: z.string().regex(/^[0-9a-f]{40}$/, 'must be a full commit id'),
});

export function trialHandlers(temporal: Client) {
  return {
    tryGate: rpc('runner', trial, async (input, { cluster, signal }) => {
      const id = workflowId(cluster, 'trial', input.projectId, newId('c'));
      const handle = await promptly(temporal, () =>
        temporal.workflow.start<typeof gateTrial>('gateTrial', {
          ...workflowOptions(cluster, id, input),
          args: [{ ...input, traceparent: currentTraceparent() }, gateTimers],
        }),
      );
      try {
        return { checks: await temporal.withAbortSignal(signal, () => handle.result()) };
      } catch (error) {
        if (error instanceof WorkflowFailedError) {
          throw new UnavailableError(`no runner could try the gate: ${rootCause(error.cause) ?? ''}`);
        }
        await promptly(temporal, () => handle.cancel());
        throw error;
      }
    }),
  };
}
