import { eventNameProblem } from '@steward/api';
import { EventServiceDefinition } from '@steward/api/events/v1/watch';
import { endpoint, field, rpc, type Endpoint, type Runtime } from '@steward/service';
import { z } from 'zod';
import { parseCursor } from './cursor';
import { EVERY_CUSTOM, watchEvents } from './watch';

const eventType = field.requiredText(200).superRefine((name, context) => {
  const problem = name === EVERY_CUSTOM ? undefined : eventNameProblem(name);
  if (problem) context.addIssue(problem);
});

const request = z
  .object({
    project: field.projectReference,
    types: field.list(eventType, 100),
    after: z.string().optional(),
    since: z.date().optional(),
    once: z.boolean(),
  })
  .refine(({ after, since }) => after === undefined || !since, {
    path: ['since'],
    error: 'cannot be given together with a cursor',
  });

export function eventEndpoint({ bus, projects }: Runtime): Endpoint {
  return endpoint(EventServiceDefinition, {
    watchEvents: rpc('reader', request, async function* ({ project, after, ...rest }, { cluster, signal }) {
      const projectId = project ? (await projects.find(cluster, project)).id : undefined;
      const cursor = after === undefined ? undefined : parseCursor(after);
      yield* watchEvents(bus.log, { ...rest, cluster, projectId, after: cursor }, signal);
    }),
  });
}
