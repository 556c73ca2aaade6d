import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError, RefusedError } from '@steward/sdk';
import { define } from '../define';
import { duration, integer, repeatedOrListed } from '../input/values';
import type { Invocation } from '../invocation';
import { note } from '../output/text';
import { showWait } from '../waiting';
import { checkOut } from './checkout';
import { renderHistory, renderTask, renderTasks } from './render';
import { addWhyCommand, whyLine } from './why';

export function addReadingCommands(task: Command, cli: Invocation): void {
  define(
    task,
    'list',
    'List tasks by priority, then age.',
    'steward task list --status open,in_progress',
    'steward task list --search 4f2a --sort -updated',
  )
    .option(
      '--status <status>',
      'open, in_progress, review, closed or deferred (repeatable)',
      repeatedOrListed,
    )
    .option('--assignee <name>', "only this agent's")
    .option('--plan <id>', "only this plan's")
    .option('--tag <tag>', 'only those with this tag')
    .option('--run <id>', "only those that this steward's run made")
    .option('--search <text>', 'only those with this in their id, or with each of these words in their title')
    .option('--sort <key>', 'id, title, status, priority, assignee, created or updated; -updated reverses it')
    .option('--limit <n>', 'at most this many (default: all)', integer)
    .action(async ({ status: statuses, plan: planId, run: runId, ...filter }) => {
      cli.print(await (await cli.project()).listTasks({ ...filter, statuses, planId, runId }), renderTasks);
    });

  define(task, 'ready', 'List the tasks that can be claimed now, in the order of dispatch.')
    .option('--limit <n>', 'at most this many (default: all)', integer)
    .action(async ({ limit }) => {
      const steward = await cli.project();
      const tasks = await steward.listTasks({ ready: true, limit });
      cli.print(tasks, (ready) => renderTasks(ready, 'No task is ready.'));
      const withFiles = tasks.flatMap(({ id, files }) => (files.length > 0 ? id : []));
      for (const why of await steward.explainTasks(withFiles))
        if (why.reason === 'files_in_use') note(`note: ${why.taskId}  ${whyLine(why)}`);
    });

  define(task, 'show', 'Show a task.')
    .argument('<id>', 'the task')
    .action(async (id) => {
      cli.print(await cli.cluster().getTask(id), renderTask);
    });

  addWhyCommand(task, cli);

  define(task, 'history', 'Show what happened to a task, oldest first.')
    .argument('<id>', 'the task')
    .action(async (id) => {
      cli.print(await cli.cluster().getTaskHistory(id), renderHistory);
    });

  define(
    task,
    'wait',
    "Wait until tasks are merged or done. Follows fix tasks, and a fix task's id stands for its root. Outlasts a restart of the stack. Exits with 1 on timeout, or as soon as one is cancelled, deferred or behind such a task.",
    'steward task wait t-4f2a t-9c01 --timeout 30m',
  )
    .argument('<id...>', 'the tasks')
    .option('--timeout <duration>', 'give up after this long (default: never)', duration)
    .action(async (ids, { timeout }) => {
      await showWait(cli, timeout, (options) => cli.cluster().waitForTasks(ids, options));
    });

  define(
    task,
    'checkout',
    "Fetch a task's work, with its fixes, into the current clone, and switch to it. Local commits and edits are never overwritten: if the local branch has diverged, the work gets a branch of its own.",
  )
    .argument('<id>', 'the task')
    .option(
      '--commit <commit>',
      "other work of its that was saved, by the full id in a recovery steward's report",
    )
    .action(async (id, flags) => {
      const { projectId, branch = id, commit: own, fixId } = await cli.cluster().getTask(id);
      // A task that has a fix keeps the commit that did not land, which is not what an approval would be of.
      const commit =
        flags.commit ?? (fixId ? (await cli.cluster().getTaskDiff(id, { stat: true })).commit : own);
      if (commit && !/^[0-9a-f]{40}$/.test(commit))
        throw new InvalidInputError('--commit must be a full commit id');
      if (!commit) throw new RefusedError(`${id} has no saved work yet.`);
      cli.print(
        { taskId: id, branch: await checkOut(cli.cluster(), { projectId, branch, commit }), commit },
        (it) => `Switched to ${it.branch}, with the work of ${it.taskId}.`,
      );
    });
}
