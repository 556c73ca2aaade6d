import { Option, type Command } from '@commander-js/extra-typings';
import { covers, PathIndex } from '@steward/paths';
import type { Lock } from '@steward/sdk';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { note } from '../output/text';
import { ownership } from './committer';
import { leave, within } from './deadline';
import { git, stagedFiles } from './git';
import { PROJECT_SETTING, REFUSAL } from './hook';
import { fromRoot } from './paths';
import { renderLocks } from './render';

const HOOK_TIMEOUT_MS = 3000;

export function addCheckCommand(lock: Command, cli: Invocation): void {
  define(
    lock,
    'check',
    "List others' locks on some paths, or on the staged files. Exits with 1 if there are any.",
    'steward lock check src/auth/login.ts --agent my-agent',
  )
    .argument('[paths...]', 'default: the files that are staged for the next commit')
    .option('--task <id>', 'your task, whose locks do not count (default: STEWARD_TASK_ID)')
    .option('--agent <name>', 'your name, whose locks do not count')
    .addOption(new Option('--hook', 'as the pre-commit hook').hideHelp())
    .action(async (paths, { hook, ...who }) => {
      if (hook) return checkCommit(cli);
      const [locks, isOwn] = await Promise.all([
        paths.length > 0
          ? cli
              .project()
              .then(async (steward) => steward.listLocks({ paths: await fromRoot(paths, steward) }))
          : locksOnStagedFiles(cli),
        ownership(who),
      ]);
      const others = locks.filter((it) => !isOwn(it));
      cli.print(others, (all) => renderLocks(all, 'Nobody else has locked these files.'));
      if (others.length > 0) cli.answerNo();
    });
}

/** A commit may have more files than a request may name, and their names are no patterns, so they are compared here. */
async function locksOnStagedFiles(cli: Invocation): Promise<Lock[]> {
  const files = (await stagedFiles()).map((file) => file.normalize('NFC'));
  if (files.length === 0) return [];
  const locks = await (await cli.project()).listLocks();
  const index = new PathIndex<Lock>();
  for (const lock of locks) index.add(lock.path, lock);
  const hit = new Set(
    files.flatMap((file) => [...index.overlapping(file)].filter(({ path }) => covers(path, file))),
  );
  return locks.filter((lock) => hit.has(lock));
}

/** Only a lock that is known to be another's stops a commit. Any failure lets it through. */
async function checkCommit(cli: Invocation): Promise<void> {
  try {
    cli.namedProject ??= (await git('config', '--get', PROJECT_SETTING)) || undefined;
    const [locks, isOwn] = await within(
      HOOK_TIMEOUT_MS,
      Promise.all([locksOnStagedFiles(cli), ownership({})]),
    );
    const others = locks.filter((it) => !isOwn(it));
    for (const { path, agent, taskId, taskTitle } of others)
      note(`error: ${path} is locked by ${agent} (task ${taskId}, ${JSON.stringify(taskTitle)}).`);
    if (others[0]) {
      note(
        `If that is your task, commit with STEWARD_TASK_ID=${others[0].taskId} set. Otherwise wait, or unstage those files.`,
      );
      process.stdout.write(REFUSAL);
    }
  } catch (error) {
    note(`steward: locks were not checked: ${error instanceof Error ? error.message : String(error)}`);
    leave();
  }
}
