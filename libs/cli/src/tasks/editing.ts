import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError, type Steward, type Task } from '@steward/sdk';
import { define } from '../define';
import { integer, repeated } from '../input/values';
import type { Invocation } from '../invocation';
import { fromRoot } from '../locks/paths';
import { note, oneLine } from '../output/text';
import { withClaim } from './claims';
import { importFile } from './import';
import { noteEdit } from './messages';
import { taskLine } from './render';

export function addEditingCommands(task: Command, cli: Invocation): void {
  define(
    task,
    'create',
    'Create a task. Similar tasks that are not closed are noted on standard error.',
    'steward task create --title "Add OAuth" --acceptance "Login works with GitHub"',
    'steward task create --title "Document OAuth" --after t-4f2a --priority 2',
  )
    .requiredOption('--title <title>', 'what is to be done')
    .option('--description <text>', 'what the worker needs to know')
    .option('--acceptance <text>', 'how to tell that it is done')
    .option('--priority <1-5>', '1 goes first (default: 3)', integer)
    .option('--after <id>', 'a task that must finish first (repeatable)', repeated)
    .option('--plan <id>', 'the plan that it belongs to')
    .option('--file <path>', 'a file, folder or glob that it will change (repeatable)', repeated)
    .option('--tag <tag>', 'a label (repeatable)', repeated)
    .option('--target <branch>', "the branch to land on (default: the project's)")
    .option(
      '--key <key>',
      'create nothing while a task with this key is unfinished or cancelled, and print that one',
    )
    .action(async ({ plan: planId, file, tag: tags, ...flags }) => {
      const steward = await cli.project();
      const files = file && (await fromRoot(file, steward));
      const created = await steward.createTask({ ...flags, planId, files, tags });
      cli.print(created, taskLine);
      await noteSimilarTasks(steward, created);
    });

  define(
    task,
    'import',
    'Create many tasks, all or none, from JSON Lines or a JSON array. Each is {title, key?, after?, priority?, description?, acceptance?, tags?, files?}, where `after` lists keys or ids of tasks. A task whose key was imported before is left as it is. The file is UTF-8, or UTF-16 with a byte order mark.',
    'steward task import tasks.jsonl',
    `echo '{"title": "Add OAuth"}' | steward task import -`,
  )
    .argument('<file>', 'a path, or - for standard input')
    .action((file) => importFile(cli, file));

  withClaim(
    define(
      task,
      'update',
      'Change a task, in all that is given or in nothing. A new title, description or criteria reach a worker that is under way as a message. An agent may change only a task that it holds.',
      'steward task update t-4f2a --priority 1',
    ),
  )
    .option('--title <title>', 'what is to be done')
    .option('--description <text>', 'what the worker needs to know')
    .option('--acceptance <text>', 'how to tell that it is done')
    .option('--priority <1-5>', '1 goes first', integer)
    .option('--file <path>', 'replaces its files (repeatable)', repeated)
    .option('--clear-files', 'remove its files')
    .option('--tag <tag>', 'replaces its tags (repeatable)', repeated)
    .option('--clear-tags', 'remove its tags')
    .option('--add-after <id>', 'a task that must finish first (repeatable)', repeated)
    .option('--remove-after <id>', 'a task that it no longer waits for (repeatable)', repeated)
    .option('--target <branch>', 'the branch to land on; "" for the project\'s')
    .option('--commit-message <text>', 'the message that it lands with; "" for those of its commits')
    .option('--now', "interrupt the worker's turn with the new text")
    .action(async (id, flags) => {
      if (Object.keys(flags).every((flag) => ['agent', 'fence', 'now'].includes(flag))) {
        throw new InvalidInputError('give something to change. See `steward task update --help`.');
      }
      const { file, clearFiles, tag, clearTags, ...changes } = flags;
      const files = file ? await fromRoot(file, cli.cluster(), id) : clearFiles && [];
      const tags = tag ?? (clearTags && []);
      const updated = await cli.cluster().updateTask(id, { ...changes, files, tags });
      cli.print(updated, taskLine);
      if ((flags.title ?? flags.description ?? flags.acceptance) !== undefined) noteEdit(updated);
    });
}

async function noteSimilarTasks(steward: Steward, { id, title, files }: Task): Promise<void> {
  // The task exists, so a failure here must not make a script create it again.
  const similar = await steward.findSimilarTasks({ title, files, excludeId: id }).catch(() => []);
  for (const { task, sharedFiles } of similar) {
    const shared = sharedFiles.length > 0 ? `, which shares ${sharedFiles.slice(0, 3).join(', ')}` : '';
    if (task) note(`note: similar to ${task.id} (${task.status}) "${oneLine(task.title)}"${shared}`);
  }
}
