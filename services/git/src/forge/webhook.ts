import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { InvalidInputError, UnauthenticatedError } from '@steward/api';
import { newEvent } from '@steward/service';
import type { Context } from '../projects/repositories';
import { hurry } from '../pulls/sweep';
import { FORGE_WEBHOOK_SECRET, forgeSecret } from '../secrets/vault';

/** GitHub's own limit. */
const MOST_BYTES = 25 * 1024 * 1024;

/** A delivery only wakes the project's queues, which ask the forge themselves. So a replayed one does no harm. */
export async function takeWebhook(
  context: Context,
  cluster: string,
  reference: string,
  request: IncomingMessage,
): Promise<void> {
  const { store, cipher, runtime } = context;
  const projects = await store.inCluster(cluster);
  const project = projects.find(({ _id, settings }) => _id === reference || settings.name === reference);
  const secret = project && forgeSecret(cipher, project, FORGE_WEBHOOK_SECRET);
  // One answer for all three, so that it does not tell which projects exist.
  const refusal = new UnauthenticatedError(
    `X-Hub-Signature-256 does not match the secret ${FORGE_WEBHOOK_SECRET} of a project at this address`,
  );
  if (!secret) throw refusal;

  const digest = createHmac('sha256', secret);
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MOST_BYTES)
      throw new InvalidInputError('a delivery may have 25 MiB at most');
    digest.update(chunk);
  }
  const wanted = Buffer.from(`sha256=${digest.digest('hex')}`);
  const given = Buffer.from(String(request.headers['x-hub-signature-256']));
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) throw refusal;
  // Gitea sends this header too.
  if (String(request.headers['x-github-event']).startsWith('issue'))
    await runtime.bus.hint('issues', { cluster, projectId: project._id });
  hurry(context, project);
  await runtime.bus.publish(newEvent('queue_changed', { cluster, projectId: project._id }));
}
