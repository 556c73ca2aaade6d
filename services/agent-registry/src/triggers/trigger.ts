import { eventNameProblem } from '@steward/api';
import { field } from '@steward/service';
import { z } from 'zod';
import { conditionProblem } from './condition';
import { scheduleProblem, timezoneProblem } from './schedule';

const checked = (problemOf: (text: string) => string | undefined) =>
  field
    .requiredText(200)
    .trim()
    .superRefine((text, context) => {
      const problem = problemOf(text);
      if (problem) context.addIssue(problem);
    });

const onlyFor = (type: string) => z.undefined(`is only for a trigger of the type "${type}"`).optional();

export const timing = { schedule: checked(scheduleProblem), timezone: checked(timezoneProblem).optional() };

export const trigger = z.discriminatedUnion(
  'type',
  [
    z.object({
      type: z.literal('cron'),
      ...timing,
      condition: onlyFor('event'),
    }),
    z
      .object({
        type: z.literal('event'),
        event: checked(eventNameProblem),
        condition: field.requiredText(2000).optional(),
        timezone: onlyFor('cron'),
      })
      .superRefine(({ event, condition }, context) => {
        const message = condition && conditionProblem(condition, event);
        if (message) context.addIssue({ code: 'custom', path: ['condition'], message });
      }),
  ],
  { error: 'must be "cron" or "event"' },
);

export type Trigger = z.output<typeof trigger>;

/** A merge steward with such a trigger serves the queue. */
export function isQueueTrigger(it: Trigger): boolean {
  return it.type === 'event' && ['task_completed', 'task_review_ready'].includes(it.event);
}
