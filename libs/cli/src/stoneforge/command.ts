import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import type { Invocation } from '../invocation';
import type { Report } from './import';

export function addImportCommands(program: Command, cli: Invocation): void {
  const group = define(program, 'import', "Bring in another product's data.");

  define(
    group,
    'stoneforge',
    "Import the tasks, plans, playbooks and agents of Stoneforge's export, and list what was skipped. A second run adds only what is missing.",
    'steward import stoneforge .stoneforge/sync',
  )
    .argument('<dir>', 'the folder with the elements.jsonl and dependencies.jsonl of `sf export --full`')
    .action(async (dir) => {
      const [{ readExport }, { importExport }] = await Promise.all([import('./export'), import('./import')]);
      const source = await readExport(dir);
      const steward = await cli.project();
      // A finished task is open for a moment, and no worker may start it.
      const { paused } = await steward.getProject();
      if (!paused) await steward.pauseProject();
      const report = await importExport(steward, source);
      if (!paused) await steward.resumeProject();
      cli.print(report, (it) => render(it, paused));
    });
}

function render({ created, existing, skipped, stopped }: Report, paused: boolean): string {
  const listed = ({ tasks, plans, playbooks, agents }: Report['created']) =>
    `tasks: ${tasks}, plans: ${plans}, playbooks: ${playbooks}, agents: ${agents}`;
  return [
    `Created ${listed(created)}.`,
    Object.values(existing).some(Boolean) && `Already there: ${listed(existing)}.`,
    ...skipped.map(({ id, reason }) => `Skipped ${id}: ${reason}`),
    created.agents > 0 &&
      'Give each agent its program with "steward agent set <name> --provider claude-code".',
    ...stopped.map(
      (name) => `${name} is stopped. Read its playbook, and then run "steward agent start ${name}".`,
    ),
    paused && 'Dispatch is paused. "steward project resume" starts it.',
  ]
    .filter(Boolean)
    .join('\n');
}
