import { Option, type Command } from '@commander-js/extra-typings';
import { PermissionDeniedError, type Message } from '@steward/sdk';
import { define } from '../define';
import { readText } from '../input/files';
import { integer } from '../input/values';
import type { Invocation } from '../invocation';
import { toJson } from '../output/json';
import { sanitize, note } from '../output/text';
import { noteForwarding } from '../tasks/messages';
import { renderChannels, renderMessage, renderMessages } from './render';
import { addWebhookCommands } from './webhooks';

const CHANNEL = "inbox, a channel's name, or @ and an agent's name";

export function addMessageCommands(program: Command, cli: Invocation): void {
  define(program, 'inbox', 'Show the unread messages for people, and mark them as read.')
    .option('--all', 'those that have been read too')
    .action(({ all = false }) => readInbox(cli, all));

  const message = define(program, 'message', 'Send and read messages.');

  define(
    message,
    'send',
    'Send a message. One for a worker reaches it as with `task tell`: on the tasks that it holds, or else on its next.',
    'steward message send @director "Leave the billing code alone this week"',
    'steward message send inbox "I need a staging key" --kind blocker --task t-4f2a',
  )
    .argument('<channel>', CHANNEL)
    .argument('<content>', 'the text, or - for standard input')
    .option('--kind <kind>', 'message, blocker or report; for operators also goal (default: message)')
    .option('--task <id>', 'the task that it is about')
    .option('--now', 'interrupt the turn of a worker that holds a task')
    .action(async (channel, text, { kind, task: taskId, now }) => {
      const content = text === '-' ? await readText(text) : text;
      const steward = await cli.project();
      const sent = await steward.sendMessage({ channel, content, kind, taskId, now });
      cli.print(sent, (it) => `Sent ${it.id} to ${it.channel}, as #${it.sequence}.`);
      await noteForwarding(steward, sent, now);
    });

  define(
    message,
    'list',
    "Show a channel's messages, oldest first.",
    'steward message list @m-steward-1 --follow',
  )
    .argument('[channel]', CHANNEL, 'inbox')
    .option('--after-sequence <n>', 'only those after this number', integer)
    .option('--limit <n>', 'at most this many (default: all)', integer)
    .addOption(
      new Option('-f, --follow', 'go on with each new one; with --json, one on each line').conflicts('limit'),
    )
    .action(async (channel, { afterSequence, limit, follow }) => {
      const steward = await cli.project();
      if (follow) return printEach(cli, steward.watchMessages(channel, { afterSequence }));
      cli.print(await steward.getChannelMessages(channel, { afterSequence, limit }), (all) =>
        renderMessages(all, 'No messages.'),
      );
    });

  const channel = define(program, 'channel', 'Create and list channels.');

  define(
    channel,
    'create',
    "Create a named channel. The inbox and the agents' channels exist already.",
    'steward channel create releases',
  )
    .argument('<name>', 'letters, digits, "-", "_" and "."')
    .action(async (name) =>
      cli.print(await (await cli.project()).createChannel(name), (it) => renderChannels([it])),
    );

  define(channel, 'list', 'List the channels.').action(async () => {
    cli.print(await (await cli.project()).listChannels(), renderChannels);
  });

  addWebhookCommands(program, cli);
}

async function readInbox(cli: Invocation, all: boolean): Promise<void> {
  const steward = await cli.project();
  const afterSequence = all ? 0 : (await steward.getChannel('inbox')).readSequence;
  const messages = await steward.getChannelMessages('inbox', { afterSequence });
  const open = messages.filter(({ permission }) => (permission?.status ?? 'pending') === 'pending');
  cli.print(all ? messages : open, (shown) =>
    renderMessages(shown, all ? 'No messages.' : 'No unread messages.'),
  );
  const last = messages.at(-1);
  if (!last) return;
  await steward.markChannelRead('inbox', last.sequence).catch((error: unknown) => {
    if (!(error instanceof PermissionDeniedError)) throw error;
    note('They stay unread, since only an operator can mark the inbox.');
  });
}

async function printEach(cli: Invocation, messages: AsyncIterable<Message>): Promise<void> {
  for await (const message of messages) {
    const text = cli.json ? toJson(message).replace(/\n */g, '') : `${renderMessage(sanitize(message))}\n`;
    process.stdout.write(`${text}\n`);
  }
}
