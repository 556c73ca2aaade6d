import { once } from 'node:events';
import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import { duration, integer } from '../input/values';
import type { Invocation } from '../invocation';
import { plainOutput, sanitize, shortCommit } from '../output/text';
import { addRejectCommand } from '../reviews/commands';
import { showWait } from '../waiting';
import { renderFlakyTests, renderGates, renderQueue } from './render';

export function addQueueCommands(program: Command, cli: Invocation): void {
  const queue = define(program, 'queue', 'Watch and control the merge queue.');

  define(
    queue,
    'status',
    'Show what waits, what is stacked on what, what is being tested, and what needs a person.',
  ).action(async () => {
    const steward = await cli.project();
    const state = await steward.getQueue();
    const answers = cli.json ? [] : await steward.explainTasks(state.entries.map(({ taskId }) => taskId));
    cli.print(state, (shown) => renderQueue(shown, sanitize(answers)));
  });

  define(queue, 'pause', 'Stop new gates and landings. Running gates finish.').action(async () => {
    const steward = await cli.project();
    await steward.pauseQueue();
    cli.print(await steward.getQueue(), () => 'The queue is paused.');
  });

  define(queue, 'resume', 'End a pause, and retry at once whatever the origin rejected.').action(async () => {
    const steward = await cli.project();
    await steward.resumeQueue();
    cli.print(await steward.getQueue(), () => 'The queue is running.');
  });

  define(
    queue,
    'approve',
    "Let a task's exact commit join the queue, or say that what it was sent back for is no secret. The changes that it is stacked on need their own approvals. An agent's token cannot.",
    'steward task diff t-4f2a',
    'steward queue approve t-4f2a --commit 3e1f09a7c2',
  )
    .argument('<id>', 'the task')
    .option(
      '--commit <commit>',
      'the commit that you reviewed; refused if another waits (default: the one that waits)',
    )
    .action(async (id, flags) => {
      const task = await cli.cluster().approveTask(id, flags);
      // A task that has a fix keeps the commit that did not land.
      const commit = task.fixId ? task.reviews.at(-1)?.commit : task.commit;
      cli.print(task, (it) => `Approved ${it.id} at ${shortCommit(commit) ?? 'its commit'}.`);
    });

  addRejectCommand(queue, cli);

  define(
    queue,
    'push',
    'Push the tested commits that wait in the mirror. If the target has moved they are tested again first. Waits for the outcome, and exits with 1 unless all merged.',
  )
    .option('--timeout <duration>', 'stop waiting after this long (default: never)', duration)
    .action(async ({ timeout }) => {
      const steward = await cli.project();
      await showWait(cli, timeout, (options) => steward.pushQueue(options));
    });

  define(queue, 'gates', 'List gate runs, newest first.', 'steward queue gates --limit 10')
    .option('--task <id>', 'only those that tested this task')
    .option('--limit <n>', 'at most this many (default: all)', integer)
    .action(async ({ task: taskId, limit }) => {
      cli.print(await (await cli.project()).listGates({ taskId, limit }), renderGates);
    });

  define(queue, 'flaky', 'List the known flaky tests, with their counts and the tasks to mend them.').action(
    async () => {
      cli.print(await (await cli.project()).listFlakyTests(), renderFlakyTests);
    },
  );

  define(queue, 'log', "Print a gate's output, with secrets masked.", 'steward queue log t-4f2a --follow')
    .argument('<id>', 'a gate, or a task: then the gate that decided it, or else its newest')
    .option('-f, --follow', 'go on until the gate ends')
    .action(async (id, flags) => {
      let text = '';
      for await (const piece of cli.cluster().readGateLog(id, flags)) {
        if (cli.json) text += piece;
        else if (!process.stdout.write(plainOutput(piece))) await once(process.stdout, 'drain');
      }
      cli.print({ id, text }, () => '');
    });
}
