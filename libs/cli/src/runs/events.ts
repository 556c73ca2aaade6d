import type { Command } from '@commander-js/extra-typings';
import { publicEvents } from '@steward/api';
import { define } from '../define';
import { pairs } from '../input/values';
import type { Invocation } from '../invocation';
import { table } from '../output/layout';
import { addWatchCommand } from './watch';

export function addEventCommands(program: Command, cli: Invocation): void {
  const event = define(
    program,
    'event',
    'List and follow the events that trigger stewards, and fire your own.',
  );
  addWatchCommand(event, cli);

  define(event, 'list', "List Steward's events, and the fields of their data.").action(() =>
    cli.print(
      Object.entries(publicEvents).map(([type, fields]) => ({ type, fields })),
      (events) => table(events, { EVENT: (it) => it.type, FIELDS: (it) => it.fields.join(', ') }),
    ),
  );

  define(event, 'emit', 'Fire an event of your own.', 'steward event emit custom.deployed --data env=staging')
    .argument('<type>', 'a name that starts with "custom."')
    .option('--data <key=value>', 'a field (repeatable)', pairs)
    .option('--request-id <id>', 'calls that share one fire one event')
    .action(async (type, flags) =>
      cli.print(await (await cli.project()).emitEvent({ type, ...flags }), () => `Fired ${type}.`),
    );
}
