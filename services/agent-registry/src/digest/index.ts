import { InvalidInputError } from '@steward/api';
import { DigestServiceDefinition } from '@steward/api/agent_registry/v1/digest';
import { endpoint, field, rpc } from '@steward/service';
import { z } from 'zod';
import { inProject } from '../calls';
import type { Context } from '../context';
import { DEFAULT_LIMIT, DEFAULT_SPAN_MS, digestReader } from './digest';
import { startDigests } from './schedule';
import { waitingReader } from './waiting';

const MOST_PERIODS = 400;

const limited = inProject.extend({ limit: field.integer(1, 10_000).default(DEFAULT_LIMIT) });
const wanted = limited.extend({
  since: z.date().optional(),
  periodMs: field.integer(1000, 366 * DEFAULT_SPAN_MS).optional(),
});

export function digests(context: Context) {
  const { findProject } = context;
  const readWaiting = waitingReader(context);
  const readDigest = digestReader(context, readWaiting);
  return {
    start: () => startDigests(context, readDigest),

    endpoint: endpoint(DigestServiceDefinition, {
      getDigest: rpc('reader', wanted, async ({ project, since: given, limit, periodMs }, { cluster }) => {
        const until = new Date();
        const since = given ?? new Date(until.getTime() - DEFAULT_SPAN_MS);
        if (since > until) throw new InvalidInputError('since must not be in the future', { field: 'since' });
        if (periodMs && until.getTime() - since.getTime() > MOST_PERIODS * periodMs)
          throw new InvalidInputError(`periodMs makes more than ${MOST_PERIODS} periods`, {
            field: 'periodMs',
          });
        return {
          digest: await readDigest(cluster, await findProject(cluster, project), {
            since,
            until,
            limit,
            periodMs,
          }),
        };
      }),

      getWaiting: rpc('reader', limited, async ({ project, limit }, { cluster }) =>
        readWaiting(cluster, await findProject(cluster, project), limit),
      ),
    }),
  };
}
