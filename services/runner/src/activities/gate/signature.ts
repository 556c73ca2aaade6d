import { createHmac, timingSafeEqual } from 'node:crypto';
import type { GateInput } from '@steward/workflows';
import type { Context } from '../../host';

export type SignedGate = GateInput & { signature?: string };

/**
 * Whoever reaches Temporal can start a workflow, and its development server has ports that ask for no login. Unsigned, an order
 * could have one commit tested and the result recorded for another's gate.
 */
export function signed(context: Context, input: GateInput): SignedGate {
  return { ...input, signature: signatureOf(context, input) };
}

export function isGenuine(context: Context, input: SignedGate): boolean {
  const [given, expected] = [Buffer.from(input.signature ?? ''), Buffer.from(signatureOf(context, input))];
  return given.length === expected.length && timingSafeEqual(given, expected);
}

function signatureOf({ runtime, cluster }: Context, input: GateInput): string {
  const { gateId, projectId, commit, baseCommit, target, gateDigest, probeOf, untrusted } = input;
  const order = [
    untrusted ? 'untrusted gate' : 'gate',
    cluster,
    gateId,
    projectId,
    commit,
    baseCommit,
    target,
    gateDigest,
  ];
  return createHmac('sha256', runtime.tokens.runner)
    .update(JSON.stringify(probeOf === undefined ? order : [...order, probeOf]))
    .digest('hex');
}
