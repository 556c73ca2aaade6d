import type { Command } from '@commander-js/extra-typings';
import type { Steward } from '@steward/sdk';
import { define } from '../define';
import { canAsk, confirm } from '../input/prompt';
import type { Invocation } from '../invocation';
import { lines, paragraphs, section, table } from '../output/layout';
import { note, sanitize } from '../output/text';

type Removal = Awaited<ReturnType<Steward['removeProject']>>;

export function addRemoveCommand(project: Command, cli: Invocation): void {
  define(
    project,
    'remove',
    'Remove a project with its tasks, agents, memories, secrets and mirror. The repository stays as it is. Refused while work has not landed.',
    'steward project remove shop --dry-run',
  )
    .argument('<name>', "the project's name or id")
    .option('--dry-run', 'only list the work that has not landed')
    .option('--force', 'discard that work, and stop what is running')
    .option('--yes', 'do not ask')
    .action(async (name, { dryRun, force, yes }) => {
      const steward = cli.cluster();
      if (!dryRun && !yes && canAsk()) {
        const planned = sanitize(await steward.removeProject(name, { dryRun: true }));
        // Without --force the removal is refused, and says why.
        const isPossible = force ?? planned.unlanded.length === 0;
        if (force && planned.unlanded.length > 0) note(renderUnlanded('This work will be lost', planned));
        if (
          isPossible &&
          !(await confirm(`Remove ${name} with all its tasks, memories and secrets? This cannot be undone.`))
        ) {
          cli.answerNo();
          cli.print(planned, () => 'Nothing was removed.');
          return;
        }
      }
      cli.print(await steward.removeProject(name, { force, dryRun }), renderRemoval);
    });
}

function renderUnlanded(heading: string, { unlanded }: Removal): string {
  return section(heading, table(unlanded, { ID: (it) => it.id, WORK: (it) => it.detail }));
}

function renderRemoval(removal: Removal): string {
  const { project, removed, waitingFor } = removal;
  if (!removed) return renderUnlanded('Work that has not landed', removal) || 'All work has landed.';
  return paragraphs(
    renderUnlanded('Discarded', removal),
    lines(
      `Removed ${project?.name ?? ''}. ${project?.origin ?? ''} is as it was.`,
      waitingFor.length > 0 &&
        `These services cannot be reached, and will remove their part when they can: ${waitingFor.join(', ')}.`,
    ),
  );
}
