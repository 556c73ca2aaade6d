import type { Command } from '@commander-js/extra-typings';
import { digestText } from '@steward/api';
import { define } from './define';
import { duration, integer } from './input/values';
import type { Invocation } from './invocation';

export function addDigestCommand(program: Command, cli: Invocation): void {
  define(
    program,
    'digest',
    'Show what landed, what failed, what waits for you and what it cost. `webhook add --digest` posts it on a schedule.',
    'steward digest --since 7d',
  )
    .option('--since <duration>', 'how far back (default: 24h)', duration)
    .option('--limit <n>', 'the most entries of each kind; the rest are counted (default: 1000)', integer)
    .action(async ({ since, limit }) => {
      const start = since === undefined ? undefined : new Date(Math.max(0, Date.now() - since));
      cli.print(await (await cli.project()).getDigest({ since: start, limit }), digestText);
    });
}
