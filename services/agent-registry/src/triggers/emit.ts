import { isCustomEvent, isPublicEvent, limits } from '@steward/api';
import { field, newEvent } from '@steward/service';
import { z } from 'zod';
import { insertOnce } from '../queries';
import type { Scope } from '../scope';
import type { Store } from '../store';

const KEPT_MS = 14 * 24 * 3600_000;
const MOST_FIELDS = 50;

export const customEvent = {
  type: field.requiredText(200).pipe(
    z.custom<`custom.${string}`>((name) => isCustomEvent(name as string), {
      error: ({ input }) =>
        isPublicEvent(input as string)
          ? `cannot be "${String(input)}", which only Steward fires`
          : `must be "custom." and then letters, digits, "-", "_" and single inner ".", such as "custom.deployed"`,
    }),
  ),
  data: z
    .record(
      z
        .string()
        .regex(/^[A-Za-z]\w{0,63}$/, 'must be a name of at most 64 letters, digits and "_"')
        .refine((name) => !/^(type|json)$/i.test(name), 'is reserved'),
      field.text(limits.note),
    )
    .refine(
      (data) => Object.keys(data).length <= MOST_FIELDS,
      `has too many fields; the limit is ${MOST_FIELDS}`,
    )
    .refine(
      (data) => Buffer.byteLength(JSON.stringify(data)) <= limits.description,
      `is too large; the limit is ${limits.description} bytes as JSON`,
    ),
};

export async function emitEvent(
  store: Store,
  source: Scope & { runId?: string },
  { type, data }: { type: `custom.${string}`; data: Record<string, string> },
  request: string | undefined,
): Promise<string> {
  const event = newEvent(type, source, data);
  const record = { _id: event.id, request, outbox: [event], expiresAt: new Date(Date.now() + KEPT_MS) };
  const { _id } = await insertOnce(store.events, record, request && { request });
  store.relay.wake();
  return _id;
}
