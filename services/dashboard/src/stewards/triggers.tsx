import type { Trigger } from '@steward/api/agent_registry/v1/agent';
import { publicEvents } from '@steward/api/events';
import { useId } from 'react';
import { under } from '../agents/settings';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { FieldError } from '../api/transport';
import { useSettled } from '../parts/choice';
import { Field, type Values } from '../parts/field';
import { Time } from '../parts/time';

const MOST = 50;
const slots = Array.from({ length: MOST }, (_, index) => index);
const prefixOf = (slot: number) => `triggers.values[${slot}].`;
const slotsIn = (values: Values) => slots.filter((slot) => values[`${prefixOf(slot)}type`]);

export function triggerValues(triggers: Trigger[]): Values {
  return Object.fromEntries(
    triggers.flatMap((it, slot) => Object.entries(it).map(([name, value]) => [prefixOf(slot) + name, value])),
  );
}

/** Gives `send` all of the form's triggers if any was edited, and puts a refusal at the trigger that it is about. */
export async function withTriggers<Result>(
  values: Values,
  edited: Values,
  send: (triggers?: { values: Partial<Trigger>[] }) => Promise<Result>,
): Promise<Result> {
  if (Object.keys(under('triggers.', edited)).length === 0) return send();
  const used = slotsIn(values);
  const triggers = used.map((slot) =>
    Object.fromEntries(Object.entries(under(prefixOf(slot), values)).filter(([, value]) => value.trim())),
  );
  try {
    return await send({ values: triggers });
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    const toSlot = (text: string) =>
      text.replace(/^triggers\.values\[(\d+)]\./i, (_, index: string) => prefixOf(used[Number(index)] ?? 0));
    throw new FieldError(toSlot(error.field), toSlot(error.message));
  }
}

export function NextTimes(typed: { schedule?: string; timezone?: string }) {
  const schedule = useSettled(typed.schedule ?? '').trim();
  const timezone = useSettled(typed.timezone ?? '').trim() || undefined;
  const { data, error } = useRead(
    api.runs.explainSchedule,
    schedule ? { schedule, timezone } : undefined,
    30_000,
  );
  const format = { timeZone: timezone ?? 'UTC', dateStyle: 'medium', timeStyle: 'long' } as const;
  return (
    <div className="quiet next-times" aria-live="polite">
      {error?.message ??
        (data ? (
          <ol aria-label="Next times">
            {data.nextTimes.slice(0, 3).map((at) => (
              <li key={+at}>
                {at.toLocaleString(undefined, format)}, <Time at={at} />
              </li>
            ))}
          </ol>
        ) : (
          'Five cron fields, a name such as @daily, or @every 30m.'
        ))}
    </div>
  );
}

/** A row for each trigger, and an empty one for the next. */
export function TriggerFields({ values, saved }: { values: Values; saved: number }) {
  const id = useId();
  const count = Math.max(saved, (slotsIn(values).at(-1) ?? -1) + 1) + 1;
  return (
    <>
      {slots.slice(0, count).map((slot) => {
        const [prefix, number] = [prefixOf(slot), slot + 1];
        const { type, schedule, timezone, event = '' } = under(prefix, values);
        const fields = Object.entries(publicEvents).find(([name]) => name === event)?.[1];
        return (
          <div key={slot} className="stack trigger">
            <Field
              name={`${prefix}type`}
              label={`Trigger ${number}`}
              faults={slot === 0 ? 'triggers' : undefined}
              options={{ '': 'None', cron: 'On a schedule', event: 'On an event' }}
            />
            {type === 'cron' && (
              <>
                <div className="pair">
                  <Field
                    name={`${prefix}schedule`}
                    label={`Schedule ${number}`}
                    placeholder="0 2 * * *"
                    required
                    code
                  />
                  <Field
                    name={`${prefix}timezone`}
                    label={`Time zone ${number}`}
                    placeholder="UTC"
                    list={`${id}zones`}
                  />
                </div>
                <NextTimes schedule={schedule} timezone={timezone} />
              </>
            )}
            {type === 'event' && (
              <div className="pair">
                <Field
                  name={`${prefix}event`}
                  label={`Event ${number}`}
                  hint={fields && `It has ${fields.join(', ')}.`}
                  list={`${id}events`}
                  required
                  code
                />
                <Field
                  name={`${prefix}condition`}
                  label={`Condition ${number}`}
                  placeholder="task.priority <= 2"
                  hint="In CEL, if you like."
                  code
                />
              </div>
            )}
          </div>
        );
      })}
      {Object.entries({ events: Object.keys(publicEvents), zones: Intl.supportedValuesOf('timeZone') }).map(
        ([name, all]) => (
          <datalist key={name} id={id + name}>
            {all.map((it) => (
              <option key={it} value={it} />
            ))}
          </datalist>
        ),
      )}
    </>
  );
}
