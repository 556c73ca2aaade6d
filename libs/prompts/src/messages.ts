import { fenced, oneLine, paragraphs } from './markdown';

interface Told {
  kind: string;
  sender: string;
  content: string;
}

/** What a task's worker has been told, as Markdown. Each text is whole, and cannot pass for another's. */
export function describeMessages(messages: Told[]): string {
  return paragraphs(
    ...messages.flatMap(({ kind, sender, content }) => [
      kind === 'edit' ? `${oneLine(sender)} changed the task:` : `Message from ${oneLine(sender)}:`,
      fenced(content),
    ]),
  );
}

/**
 * The messages that an agent needs when it takes up a task. It reads the task as it is now, so an edit that has been
 * delivered says nothing new, unless it came after a fix task had copied its root's text. A warning holds only while
 * its own task has a conflict, and would tell a fix task to keep off the very lines that it has to merge.
 */
export function messagesForNewcomer<Message extends { kind: string; state: string; taskId: string }>(task: {
  id: string;
  fixes?: string;
  messages: Message[];
  conflictsWith: unknown[];
}): Message[] {
  return task.messages.filter(({ kind, state, taskId }) => {
    if (kind === 'warning') return taskId === task.id && task.conflictsWith.length > 0;
    return kind !== 'edit' || state === 'queued' || (task.fixes && taskId === task.id);
  });
}
