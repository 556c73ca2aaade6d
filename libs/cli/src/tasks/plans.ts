import type { Command } from '@commander-js/extra-typings';
import type { Plan } from '@steward/sdk';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { paint, paintState } from '../output/colour';
import { fields, paragraphs, section, table } from '../output/layout';
import { sanitize, oneLine } from '../output/text';
import { renderTasks } from './render';

const planLine = (plan: Plan) => `${plan.id}  ${paintState(plan.status)}  ${oneLine(plan.title)}`;
const progressOf = ({ progress }: Plan) => `${progress?.closed ?? 0} of ${progress?.total ?? 0} closed`;

export function addPlanCommands(program: Command, cli: Invocation): void {
  const plan = define(program, 'plan', 'Group tasks under one goal.');

  define(
    plan,
    'create',
    'Create a plan. Tasks join it with `task create --plan`.',
    'steward plan create --title "Single sign-on" --draft',
  )
    .requiredOption('--title <title>', 'the goal')
    .option('--description <text>', 'more about it')
    .option('--draft', 'hold its tasks back until `plan activate`')
    .action(async (flags) => {
      cli.print(await (await cli.project()).createPlan(flags), planLine);
    });

  define(plan, 'list', 'List the plans with their progress.').action(async () => {
    cli.print(await (await cli.project()).listPlans(), (plans) =>
      table(
        plans,
        {
          ID: (it) => it.id,
          STATUS: (it) => paintState(it.status),
          PROGRESS: progressOf,
          TITLE: (it) => it.title,
        },
        'No plans.',
      ),
    );
  });

  define(plan, 'show', 'Show a plan.')
    .argument('<id>', 'the plan')
    .action((id) => showPlan(cli, id));

  define(plan, 'activate', "End a plan's draft, so that its tasks can become ready.")
    .argument('<id>', 'the plan')
    .action(async (id) => {
      cli.print(await cli.cluster().activatePlan(id), planLine);
    });
}

export async function showPlan(cli: Invocation, id: string): Promise<void> {
  const found = await cli.cluster().getPlan(id);
  const tasks = cli.json ? [] : await cli.cluster().forProject(found.projectId).listTasks({ planId: id });
  cli.print(found, (plan) =>
    paragraphs(
      paint('bold', plan.title),
      fields({
        id: plan.id,
        status: paintState(plan.status),
        progress: progressOf(plan),
        issue: plan.issue?.url,
      }),
      section('Description', plan.description),
      renderTasks(sanitize(tasks)),
    ),
  );
}
