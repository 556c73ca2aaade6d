import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import { readText } from '../input/files';
import { askSecret } from '../input/prompt';
import { repeatedOrListed } from '../input/values';
import type { Invocation } from '../invocation';
import { renderWebhooks } from './render';

export function addWebhookCommands(program: Command, cli: Invocation): void {
  const webhook = define(program, 'webhook', 'Post messages and digests to Slack or to any URL.');

  define(
    webhook,
    'add',
    'Post each later message to a URL. The URL is stored encrypted, and only its origin is ever shown.',
    'steward webhook add --format slack < slack-url.txt',
    'steward webhook add https://ci.example.com/steward --channel inbox --channel @m-steward-1',
    'steward webhook add --format slack --digest "0 8 * * 1-5" --timezone Europe/Berlin < slack-url.txt',
  )
    .argument('[url]', 'where to post (default: standard input, which keeps it out of the shell history)')
    .option('--format <format>', 'json or slack (default: json)')
    .option(
      '--channel <channel>',
      'a channel to follow (repeatable; default: inbox, or none with --digest)',
      repeatedOrListed,
    )
    .option('--digest <schedule>', 'post the digest on this cron schedule')
    .option('--timezone <zone>', 'of that schedule, such as Europe/Berlin (default: UTC)')
    .action(async (given, { channel: channels, ...flags }) => {
      const steward = await cli.project();
      const url = given ?? (await (process.stdin.isTTY ? askSecret('URL') : readText('-')));
      cli.print(await steward.addWebhook({ url: url.trim(), channels, ...flags }), (it) =>
        renderWebhooks([it]),
      );
    });

  define(webhook, 'list', 'List the webhooks, with what waits for each and why.').action(async () => {
    cli.print(await (await cli.project()).listWebhooks(), renderWebhooks);
  });

  define(webhook, 'remove', 'Remove a webhook, and drop what it has not delivered.')
    .argument('<id>', 'the webhook')
    .action(async (id) => cli.print(await cli.cluster().removeWebhook(id), (it) => `Removed ${it.id}.`));
}
