import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { installCheck, uninstallCheck, type HookCheck } from '../pre-commit';
import { rememberAgent } from './committer';
import { git, requireClone } from './git';

/** What `lock check --hook` prints to stop a commit. An exit status could also mean that it crashed. */
export const REFUSAL = 'locked';
export const PROJECT_SETTING = 'steward.project';

const lockCheck: HookCheck = {
  name: 'lock check',
  run: (program) => `steward_says=$(${program} lock check --hook </dev/null) || :`,
  after: `if [ "\${steward_says-}" = ${REFUSAL} ]; then exit 1; fi`,
};

export function addHookCommands(lock: Command, cli: Invocation): void {
  const hook = define(lock, 'hook', "Refuse commits to others' locked files in this clone.");

  define(
    hook,
    'install',
    'Add the check to the pre-commit hook. What the hook did before, it still does. A commit goes through unchecked when the services cannot be reached or this program is missing.',
    'steward lock hook install --agent my-agent',
  )
    .option('--agent <name>', 'the agent that works in this worktree, whose locks do not count')
    .action(async ({ agent }) => {
      requireClone();
      const { path } = await installCheck(lockCheck);
      if (cli.namedProject) await git('config', '--local', '--', PROJECT_SETTING, cli.namedProject);
      if (agent !== undefined) rememberAgent(agent);
      cli.print({ path }, (it) => `${it.path} now checks locks.`);
    });

  define(hook, 'remove', 'Take the check out of the pre-commit hook.').action(async () => {
    await git('config', '--local', '--unset-all', PROJECT_SETTING);
    cli.print(
      await uninstallCheck(lockCheck),
      (it) => `${it.path} ${it.removed ? 'no longer checks' : 'did not check'} locks.`,
    );
  });
}
