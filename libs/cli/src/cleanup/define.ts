import { Argument, type Command } from '@commander-js/extra-typings';
import { define } from '../define';
import { repeated, repeatedOrListed } from '../input/values';

export function defineCleanup(program: Command) {
  const cleanup = define(
    program,
    'cleanup',
    'Find dead code, and remove what a person picks. Only `decide` needs a stack.',
  );
  const commands = {
    scan: define(
      cleanup,
      'scan',
      'Find dead files, exports, dependencies and assets. Exits with 1 if it proposes any.',
      'steward cleanup scan --record',
      'steward cleanup scan --changed src/header.tsx',
    )
      .argument('[dir]', 'the folder to report on (default: the whole repository)')
      .option('--changed <file...>', 'only what a change to these files touched or orphaned')
      .option('--record', 'add the proposals to the ledger, and report those that are new')
      .option('--all', 'also report what the ledger has deferred or kept')
      .option('--routes', 'with --json, also list how each file is reached')
      .option('--no-tools', "do not run the project's own tools, such as knip")
      .option('--no-cache', 'read every file afresh'),

    list: define(
      cleanup,
      'list',
      "List the ledger's rows.",
      'steward cleanup list --state proposed,deferred',
    ).option('--state <states>', 'any of: proposed, deferred, done, wont-fix (repeatable)', repeatedOrListed),

    defer: define(cleanup, 'defer', 'Put a row off. It returns only at the commit checkpoint.')
      .argument('<id>')
      .option('--reason <text>'),

    keep: define(
      cleanup,
      'keep',
      "Keep a row's code for good.",
      'steward cleanup keep c-4f2a09d1 --reason "Loaded by the billing cron job"',
    )
      .argument('<id>')
      .requiredOption('--reason <text>', 'why it stays'),

    apply: define(
      cleanup,
      'apply',
      "Remove the rows' code in one commit, if the type check, lint, build and tests pass without it. Otherwise everything is put back, and it exits with 1.",
      'steward cleanup apply c-4f2a09d1 c-77b0e3aa --verify "make check"',
    )
      .argument('<id...>')
      .option('--verify <command>', "run this in place of the project's own checks (repeatable)", repeated),

    decide: define(
      cleanup,
      'decide',
      "Decide on rows of the target's ledger, without a clone. A cleanup steward does what apply, keep or defer would, and sends the result through the merge queue.",
      'steward cleanup decide remove c-4f2a09d1 c-77b0e3aa --wait',
      'steward cleanup decide keep c-0c51d2e4 --reason "Loaded by the billing cron job"',
    )
      .addArgument(new Argument('<decision>').choices(['remove', 'keep', 'later'] as const))
      .argument('<id...>')
      .option('--reason <text>', 'why it stays: required for keep, and allowed for later')
      .option('--wait', "wait for the steward's run and print its report; exit with 1 unless it completed"),

    checkpoint: define(
      cleanup,
      'checkpoint',
      'Remind of the open rows, as the hooks do at a commit. It prints nothing if there are none.',
    ),
  };
  const hook = define(
    cleanup,
    'hook',
    'The commit checkpoint as a git hook, and the hooks of the Claude Code plugin.',
  );
  return {
    ...commands,
    install: define(hook, 'install', 'Add the checkpoint to the pre-commit hook. It never stops a commit.'),
    remove: define(hook, 'remove', 'Take the checkpoint out of the pre-commit hook.'),
    claudeCode: define(hook, 'claude-code', 'Answer the hook event on standard input. The plugin runs this.'),
  };
}
