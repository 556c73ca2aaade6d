import type { Task } from '@steward/api/task/v1/task';
import { describeMessages, messagesForNewcomer } from '@steward/prompts';
import type { Workspace } from '../../workspace';

/** What an agent must know of its worktree, as Markdown that follows its task. */
export function describeWorkspace({ start, setupProblem }: Workspace, target = ''): string {
  if (!start) return '';
  const files = start.conflicts.map((file) => `- ${file}`).join('\n');
  const sections = {
    'Unfinished work': start.resumed ? 'An earlier session left uncommitted edits. See `git status`.' : '',
    Conflicts: files && `A merge of ${target} is in progress. Resolve the conflicts in:\n\n${files}`,
    'The setup failed': setupProblem,
  };
  return Object.entries(sections)
    .flatMap(([heading, text]) => (text ? `## ${heading}\n\n${text}` : []))
    .join('\n\n');
}

export const RESUMED =
  'Your session was interrupted, and continues now. Look at the state of your work, and do not repeat what is done.';

export const SENT_BACK =
  'A person has read your change and sent it back. Your work is checked out as you left it, with the target merged in. It continues as the task below, so use that id from now on.';

export function reviewBrief(target: string, isStacked: boolean): string {
  const stack = isStacked
    ? ` It is stacked on other changes, which have reviews of their own. Here \`origin/${target}\` includes them.`
    : '';
  return `## Your review\n\nReview the change that was made for this task. \`git diff origin/${target}\` shows it.${stack}`;
}

/** A reviewer must know what else was asked of the work. */
export function toldBrief(task: Task): string {
  const told = describeMessages(messagesForNewcomer(task));
  return told && `## What its worker was told\n\n${told}`;
}

export const reminders = {
  redirected: 'Your turn was interrupted for a message. A command that was running has been stopped.',
  messages:
    'Act on what follows, and carry on with the task. When it is done, commit and call `acs_release_work`, even if you have called it before.',
  task: 'You have not completed the task. If it is done, commit and call `acs_release_work`. If not, carry on (`acs_read_messages` has any answer to a blocker), or call `acs_handoff_work` to say what is left. Otherwise it is handed off.',
  deadEdits:
    'If the task was meant to change what the program does, make the change in the code that is in use, and undo it here. If these files are the right ones, leave them. Then end your turn: the task is already completed.',
  review:
    'You have given no verdict. Call `acs_submit_review` with `approve` or `reject`. Without it the change is not approved.',
};
