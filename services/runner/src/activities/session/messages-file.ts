import { closeSync, constants, fstatSync, futimesSync, openSync, writeFileSync } from 'node:fs';
import { describeMessages } from '@steward/prompts';
import { coalesce } from '@steward/service';
import type { Inbox } from '../agent/inbox';

const { O_APPEND, O_CREAT, O_TRUNC, O_WRONLY, O_NOFOLLOW } = constants;

/**
 * Appends a task's messages to a file for a command, as they come. The file's access time tells whether the command
 * has read it since. Where the file system keeps none, it never has.
 */
export function openMessagesFile(path: string, inbox: Inbox | undefined) {
  const file = openSync(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW, 0o600);
  let [text, isOwed] = ['', false];
  let fault: { error: unknown } | undefined;

  const append = coalesce(async () => {
    const messages = (await inbox?.take()) ?? [];
    if (messages.length === 0) return;
    const more = `${describeMessages(messages)}\n\n`;
    text += more;
    writeFileSync(file, more);
    if (messages.every(({ kind }) => kind === 'warning')) return;
    isOwed = true;
    // In this order, a read between the two costs a needless run. In the other, it would lose a message.
    futimesSync(file, 0, new Date());
  });
  const onMessage = () => void append().catch((error: unknown) => (fault = { error }));
  inbox?.events.on('message', onMessage);

  async function flush(): Promise<void> {
    await append();
    if (fault) throw fault.error;
  }

  return {
    /** All the messages so far, for a run's prompt. */
    async forPrompt(): Promise<string> {
      await flush();
      isOwed = false;
      return text.trimEnd();
    },
    /** Whether there is a message, other than a warning, that the last run had neither in its prompt nor from the file. */
    async hasUnread(): Promise<boolean> {
      await flush();
      return isOwed && fstatSync(file).atimeMs === 0;
    },
    async close(): Promise<void> {
      inbox?.events.off('message', onMessage);
      await Promise.allSettled([append()]);
      closeSync(file);
    },
  };
}
