import type { Command } from '@commander-js/extra-typings';
import type { Intake } from '@steward/sdk';
import { define } from '../define';
import { integer, repeatedOrListed } from '../input/values';
import type { Invocation } from '../invocation';
import { paintState } from '../output/colour';
import { paragraphs, table } from '../output/layout';
import { oneLine, sanitize } from '../output/text';
import { timestamp } from '../output/time';

export function addIssueCommands(program: Command, cli: Invocation): void {
  const issue = define(program, 'issue', "Follow the forge's issues that --issue-label takes in.");

  function show(intake: Intake): void {
    cli.print(intake.issues, (issues) => render(intake, issues));
    if (!intake.problem) return;
    process.stderr.write(`The last look at the forge failed: ${sanitize(intake.problem)}\n`);
    cli.answerNo();
  }

  define(
    issue,
    'list',
    'List the open issues that have the label or have been worked on. Exits with 1 if the last look at the forge failed.',
  ).action(async () => show(await (await cli.project()).getIntake()));

  define(
    issue,
    'stale',
    "List the forge's open issues and pull requests to which nothing has happened for a long time. It needs no label, and changes nothing.",
  )
    .option('--days <n>', 'for at least this many days (default: 60)', integer)
    .option('--except-label <name>', 'leave out those with this label (repeatable)', repeatedOrListed)
    .action(async ({ days, exceptLabel: exceptLabels }) =>
      cli.print(await (await cli.project()).getStaleIssues({ days, exceptLabels }), (found) =>
        paragraphs(
          table(found.issues, {
            NUMBER: (it) => `#${it.number}`,
            KIND: (it) => (it.isPull ? 'pull request' : 'issue'),
            UPDATED: (it) => timestamp(it.updatedAt),
            TITLE: (it) => it.title,
          }),
          `Stale: ${found.staleCount} of ${found.openCount} that are open.`,
        ),
      ),
    );

  define(issue, 'sync', 'Look at the forge now, act on what has changed, and list the issues.').action(
    async () => show(await (await cli.project()).syncIssues()),
  );
}

function render({ label, syncedAt }: Intake, issues: Intake['issues']): string {
  if (!label) return 'The project takes in no issues. Run `steward project set --issue-label <name>`.';
  const remarks = issues.flatMap(({ number, state, message, problem }) =>
    [state === 'refused' || message.includes('\n') ? message : undefined, problem].flatMap((text) =>
      text ? `#${number}: ${oneLine(text)}` : [],
    ),
  );
  return paragraphs(
    table(
      issues,
      {
        ISSUE: (it) => `#${it.number}`,
        STATE: (it) => paintState(it.state),
        WORK: (it) => it.taskId ?? it.planId,
        TITLE: (it) => it.title,
      },
      syncedAt
        ? `No open issue has the label "${sanitize(label)}".`
        : 'No issue has been read from the forge yet.',
    ),
    remarks.join('\n'),
  );
}
