import { readFile, writeFile } from 'node:fs/promises';
import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError, type ProjectChange, type Steward } from '@steward/sdk';
import { define } from '../define';
import { readText } from '../input/files';
import { canAsk, confirm } from '../input/prompt';
import type { Invocation } from '../invocation';
import { paint } from '../output/colour';
import { lines, paragraphs } from '../output/layout';
import { count, note, sanitize } from '../output/text';

type Outcome = Awaited<ReturnType<Steward['applyProject']>>;

export function addFileCommands(project: Command, cli: Invocation): void {
  define(
    project,
    'export',
    'Write the settings, agents, roles, playbooks and budgets as YAML. It has no name, origin or secret.',
    'steward project export steward.yaml',
  )
    .argument('[file]', 'default: standard output')
    .action(async (file) => {
      const exported = await (await cli.project()).exportProject();
      const isPrinted = file === undefined || file === '-';
      if (!isPrinted) await save(file, exported.yaml);
      for (const sentence of sanitize(exported.notes)) note(sentence);
      if (isPrinted && !cli.json) process.stdout.write(exported.yaml);
      else cli.print(exported, () => `Wrote ${file ?? ''}.`);
    });

  define(
    project,
    'apply',
    'Show how such a file differs from the project, and make all of its changes or none. At a terminal it asks first.',
    'steward project apply steward.yaml --dry-run',
    'steward project apply steward.yaml --prune',
  )
    .argument('<file>', '- for standard input')
    .option('--dry-run', 'only show the difference')
    .option('--prune', "remove what the file's agents, roles, playbooks and budgets leave out")
    .option('--yes', 'do not ask')
    .action(async (file, { dryRun, prune, yes }) => {
      const yaml = await readText(file);
      const steward = await cli.project();
      const planned = await steward.applyProject(yaml, { dryRun: true, prune }).catch(naming(file));
      if (dryRun || planned.changes.length === 0) {
        cli.print(planned, (it) =>
          paragraphs(
            renderDifference(it),
            it.changes.length > 0 && 'Nothing was changed, as this is a dry run.',
          ),
        );
        return;
      }
      const asks = !yes && file !== '-' && canAsk();
      if (asks || !cli.json)
        (asks ? process.stderr : process.stdout).write(`${renderDifference(sanitize(planned))}\n\n`);
      const { name } = await steward.getProject();
      if (asks && !(await confirm(`Apply this to ${name}?`))) {
        cli.answerNo();
        cli.print(planned, () => 'Nothing was changed.');
        return;
      }
      const outcome = await steward.applyProject(yaml, { prune, digest: planned.digest }).catch(naming(file));
      cli.print(outcome, ({ changes }) => `Applied ${count(changes.length, 'change')} to ${name}.`);
    });

  define(
    project,
    'schema',
    "Print that file's JSON Schema, for an editor.",
    'steward project schema > steward.schema.json',
  ).action(async () => {
    process.stdout.write(await readFile(new URL('./project.schema.json', import.meta.url)));
  });
}

async function save(file: string, text: string): Promise<void> {
  await writeFile(file, text).catch((cause: unknown) => {
    throw new InvalidInputError(`cannot write ${file}: ${(cause as Error).message}`, { cause });
  });
}

const naming = (file: string) => (error: unknown) => {
  if (!(error instanceof InvalidInputError && error.reason === 'invalid_file')) throw error;
  throw new InvalidInputError(
    `${file === '-' ? 'standard input' : file} cannot be applied:\n${error.message}`,
    { reason: error.reason },
  );
};

const colours = { '+': 'green', '-': 'red' } as const;

function renderChange({ action, key, lines: values }: ProjectChange): string {
  const shown = values.map((line) => {
    const colour = colours[line.charAt(0) as '+' | '-'] as 'green' | 'red' | undefined;
    return `  ${paint(colour ?? 'dim', `${line.charAt(0)} ${line.slice(1)}`)}`;
  });
  return lines(paint('bold', `${action} ${key}`), ...shown);
}

function renderDifference({ changes, kept }: Outcome): string {
  const others = kept.filter((key) => !key.startsWith('settings.'));
  const settings = kept.length > others.length ? [count(kept.length - others.length, 'setting')] : [];
  return paragraphs(
    changes.length > 0 ? lines(...changes.map(renderChange)) : 'The project is as the file says.',
    kept.length > 0 &&
      lines(
        `Not in the file, and kept: ${[...settings, ...others].join(', ')}.`,
        others.some((key) => key !== 'settings') &&
          'With --prune, what a section of the file leaves out is removed, apart from settings.',
      ),
  );
}
