import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError } from '@steward/sdk';
import { define } from '../define';
import { duration, integer } from '../input/values';
import type { Invocation } from '../invocation';
import { renderTasks } from '../tasks/render';
import { showWait } from '../waiting';

export function addSubmitCommand(program: Command, cli: Invocation): void {
  define(
    program,
    'submit',
    'Put branches of the origin, or pull requests, in the merge queue. Makes one task in review for each, in order, from its present tip.',
    'git push origin add-oauth && steward submit add-oauth --wait',
  )
    .argument('<branch...>', "branches of the origin, or pull requests as '#12' or by URL")
    .option(
      '--title <title>',
      "default: each pull request's title, or the subject of each branch's last commit",
    )
    .option('--priority <1-5>', '1 goes first (default: 3)', integer)
    .option('--target <branch>', "the branch to land on (default: the pull request's, or the project's)")
    .option('--fix', 'let an agent push a fix to a pull request that fails (default: tell its author)')
    .option('--wait', "return at each one's first verdict, with 1 unless all merged")
    .option('--timeout <duration>', 'with --wait, give up after this long (default: never)', duration)
    .action(async (branches, { wait, timeout, ...flags }) => {
      if (timeout !== undefined && !wait) throw new InvalidInputError('--timeout needs --wait');
      const steward = await cli.project();
      const tasks = await steward.submitBranches(branches, flags);
      const ids = tasks.map(({ id }) => id);
      if (wait) await showWait(cli, timeout, (options) => steward.waitForVerdicts(ids, options));
      else cli.print(tasks, renderTasks);
    });
}
