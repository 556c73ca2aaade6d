import { once } from 'node:events';
import type { Command } from '@commander-js/extra-typings';
import type { WatchedEvent } from '@steward/sdk';
import { define } from '../define';
import { duration, repeatedOrListed } from '../input/values';
import type { Invocation } from '../invocation';
import { toJson } from '../output/json';
import { note, oneLine, sanitize } from '../output/text';
import { timestamp } from '../output/time';

export function addWatchCommand(event: Command, cli: Invocation): void {
  define(
    event,
    'watch',
    "Print events as they happen, each once, with its cursor. It covers all of the cluster's projects unless one is named, and outlasts a restart of the stack. With --json it prints one object a line. Exits with 1 if the cursor has expired or is another stream's.",
    'steward event watch --type task_merged --type merge_failed',
    'steward event watch --json --after "$(tail -n 1 events.jsonl | jq -r .cursor)" >> events.jsonl',
  )
    .option('--type <type>', 'only this event, or "custom.*" (repeatable)', repeatedOrListed)
    .option('--after <cursor>', 'begin after the event that had this cursor (default: now)')
    .option('--since <duration>', 'begin this far back, as far as events are kept', duration)
    .option('--no-follow', 'stop after the events that are stored')
    .action(async ({ type: types, since, ...flags }) => {
      let isPlaced = flags.after !== undefined;
      const events = (cli.namedProject ? await cli.project() : cli.cluster()).watchEvents({
        ...flags,
        types,
        since: since === undefined ? undefined : new Date(Math.max(0, Date.now() - since)),
        onCursor(cursor) {
          // A program that is stopped before its first event has no other cursor.
          if (!isPlaced) note(`Watching, as with --after ${cursor}`);
          isPlaced = true;
        },
      });
      for await (const one of events) {
        const line = cli.json ? toJson(one, 0) : renderEvent(sanitize(one));
        if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
      }
    });
}

function renderEvent({ time, type, data, cursor }: WatchedEvent): string {
  const fields = Object.entries(data).map(([name, value]) => `${name}=${value}`);
  return oneLine([timestamp(time), cursor, type, ...fields].join('  '));
}
