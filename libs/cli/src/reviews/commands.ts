import type { Command } from '@commander-js/extra-typings';
import type { TaskDiff } from '@steward/sdk';
import { define } from '../define';
import { repeated } from '../input/values';
import type { Invocation } from '../invocation';
import { paragraphs } from '../output/layout';
import { note, shortCommit } from '../output/text';
import { parseComment } from './comments';
import { renderDependants, renderPatch, renderStat } from './render';

export function addChangeCommands(task: Command, cli: Invocation): void {
  define(
    task,
    'diff',
    "Show a task's whole change against its base, or as it landed. It includes its fixes, and leaves out the changes that it is stacked on. Secrets are masked. Exits with 1 if a file's patch passes 16 MiB and is cut.",
    'steward task diff t-4f2a --stat',
    'steward task diff t-4f2a --since-review',
  )
    .argument('<id>', 'the task')
    .option('--stat', 'only the files, and how many lines each gains and loses')
    .option('--since-review', 'only what has changed since you last sent it back')
    .option('--path <path>', 'only this file')
    .action(async (id, flags) => {
      const found = await cli.cluster().getTaskDiff(id, flags);
      cli.print(found, (it) => (flags.stat ? renderStat(it) : renderPatch(found.diff)));
      if (!cli.json) note(describeDiff(id, found, flags.path));
      for (const { path, truncated, conflicted } of found.files) {
        if (conflicted)
          note(
            `note: what was read of ${path} conflicts with the new base, so the diff starts from that conflict.`,
          );
        if (!truncated) continue;
        note(
          `warning: the patch of ${path} is cut at 16 MiB. "steward task checkout ${id}" fetches all of it.`,
        );
        cli.answerNo();
      }
    });

  define(
    task,
    'revert',
    "Undo a task that has landed. A new task takes the inverse through the gate, and what depended on the change is listed. Asking again gives the same task. An agent's token cannot.",
    'steward task revert t-4f2a --dry-run',
    'steward task revert t-4f2a --reason "It broke the login."',
  )
    .argument('<id>', 'the task')
    .option('--reason <text>', "why, for the commit's message")
    .option('--dry-run', 'only list what depended on it')
    .action(async (id, { reason, dryRun }) => {
      const steward = cli.cluster();
      if (dryRun)
        cli.print({ dependants: await steward.previewRevert(id) }, (it) => renderDependants(it.dependants));
      else
        cli.print(await steward.revertTask(id, { reason }), (it) =>
          paragraphs(
            `${it.id} undoes ${it.reverts ?? id}. Follow it with "steward task wait ${it.id}".`,
            renderDependants(it.dependants),
          ),
        );
    });
}

function describeDiff(id: string, { commit, since, files }: TaskDiff, path?: string): string {
  if (!commit) return `${id} has no saved work yet.`;
  const from = since ? ` since ${since.by} ${since.verdict} ${shortCommit(since.commit) ?? ''}` : '';
  const what =
    files.length > 0 ? 'These are the changes of' : `Nothing has changed${path ? ` in ${path}` : ''} in`;
  return `${what} ${id} at ${shortCommit(commit) ?? ''}${from}.`;
}

export function addRejectCommand(queue: Command, cli: Invocation): void {
  define(
    queue,
    'reject',
    "Send a change back to its worker, with a reason and comments on its lines. That spends none of its fix attempts, and its next commit waits for your approval. An agent's token cannot.",
    'steward queue reject t-4f2a --reason "It needs a test." --comment "src/login.ts:12:This can be null."',
  )
    .argument('<id>', 'the task')
    .requiredOption('--reason <text>', 'what is wrong with it')
    .option(
      '--comment <path:line:text>',
      'on a line that the diff shows; write a removed line as -<its old number> (repeatable)',
      repeated,
    )
    .option(
      '--commit <commit>',
      'the commit that you read; refused if another waits (default: the one that waits)',
    )
    .option('--no-fix', 'defer the task, and give no worker a fix task')
    .action(async (id, { reason, comment: typed = [], commit, fix }) => {
      const steward = cli.cluster();
      const { files = [] } = typed.length > 0 ? await steward.getTaskDiff(id, { stat: true }) : {};
      const paths = new Set(files.flatMap(({ path, oldPath = path }) => [path, oldPath]));
      const comments = typed.map((text) => parseComment(text, paths));
      cli.print(await steward.rejectTask(id, { reason, comments, commit, noFix: !fix }), (it) => {
        const next = fix
          ? `Its fix task is ${it.fixId ?? ''}.`
          : `It is deferred. "steward task reopen ${it.id}" gives it to a worker.`;
        return `Rejected ${it.id} at ${shortCommit(it.reviews.at(-1)?.commit) ?? ''}. ${next}`;
      });
    });
}
