import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError } from '@steward/sdk';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { paintState } from '../output/colour';
import { paragraphs, table } from '../output/layout';
import { duration } from '../output/time';
import { checkProject, renderChecks } from './check';
import { addFileCommands } from './file';
import { addRemoveCommand } from './remove';
import { renderProject } from './render';
import { settingsFrom, withSettings } from './settings';

export function addProjectCommands(program: Command, cli: Invocation): void {
  const project = define(program, 'project', "Read and change a project's settings.");

  withSettings(
    define(
      project,
      'set',
      'Change the settings that you give.',
      'steward project set --test "npm run check" --test-timeout 15m',
      'steward project set --origin https://example.org/shop.git --origin-token-file token.txt',
      'steward project set --no-auto-merge --protect "migrations/**"',
    ),
  ).action(async (flags) => {
    if (Object.keys(flags).length === 0) {
      throw new InvalidInputError('give a setting to change. See `steward project set --help`.');
    }
    const steward = await cli.project();
    const folder = flags.copy && (await steward.getProject()).path;
    cli.print(await steward.updateProject(await settingsFrom(flags, folder)), renderProject);
  });

  define(project, 'show', "Show the project's settings.").action(async () => {
    cli.print(await (await cli.project()).getProject(), renderProject);
  });

  define(project, 'list', 'List the projects.').action(async () => {
    cli.print(await cli.cluster().listProjects(), (projects) =>
      table(
        projects,
        {
          NAME: (it) => it.name,
          ID: (it) => it.id,
          TARGET: (it) => it.target,
          DISPATCH: (it) => it.paused && paintState('paused'),
          ORIGIN: (it) => it.origin,
        },
        'No projects. Run `steward init` in your repository.',
      ),
    );
  });

  define(
    project,
    'check',
    'Try the origin, the mirror, the setup and the gate, and suggest a timeout. Exits with 1 if one fails.',
  ).action(async () => {
    const steward = await cli.project();
    const result = await checkProject(steward);
    if (!result.ok) cli.answerNo();
    cli.print(result, ({ checks, suggestedTimeoutMs: timeout }) =>
      paragraphs(
        renderChecks(checks),
        timeout && `Suggested: steward project set --test-timeout ${duration(timeout)}`,
      ),
    );
  });

  define(project, 'pause', 'Stop dispatch. Running sessions and the merge queue go on.').action(async () => {
    cli.print(await (await cli.project()).pauseProject(), ({ name }) => `Dispatch is paused for ${name}.`);
  });

  define(project, 'resume', 'Restart dispatch.').action(async () => {
    cli.print(await (await cli.project()).resumeProject(), ({ name }) => `Dispatch is running for ${name}.`);
  });

  addFileCommands(project, cli);
  addRemoveCommand(project, cli);
}
