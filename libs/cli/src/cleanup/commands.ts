import type { Command } from '@commander-js/extra-typings';
import {
  CleanupError,
  decide,
  findLocation,
  isOpen,
  LEDGER,
  listRows,
  recoverApply,
  scanDeadCode,
  STATES,
  type Problem,
} from '@steward/dead-code';
import { runBundle } from '../bundle';
import type { Output } from '../output/output';
import { note } from '../output/text';
import { scanCache } from '../scans/cache';
import { apply } from './apply';
import { answerHook } from './claude-code/hook';
import { defineCleanup } from './define';
import { installCheckpoint, removeCheckpoint } from './git-hook';
import { renderApplied, renderCheckpoint, renderReport, renderRow, renderRows } from './render';

export function addCleanupCommands(program: Command, output: Output): void {
  const commands = defineCleanup(program);
  for (const command of [commands.scan, commands.list, commands.defer, commands.keep, commands.apply])
    command.hook('preAction', async () => {
      if (await recoverApply('.')) note('An apply was cut short here, and its changes have been undone.');
    });

  commands.scan.action(async (directory, { changed, cache, ...flags }) => {
    const report = await scanDeadCode(directory ?? (await findLocation('.')).root, {
      ...flags,
      change: changed && { files: changed },
      cache: cache ? scanCache('cleanup') : undefined,
    });
    if (report.findings.some(({ confidence }) => confidence !== 'low')) output.answerNo();
    tellProblems(report.problems);
    output.print(report, (it) => renderReport(it, flags.record === true));
  });

  commands.list.action(async ({ state: states }) => {
    const unknown = states?.find((state) => !STATES.some((it) => it === state));
    if (unknown !== undefined)
      throw new CleanupError(`no state is called "${unknown}". Use any of: ${STATES.join(', ')}.`);
    output.print(
      (await rows()).filter(({ state }) => states?.includes(state) ?? true),
      renderRows,
    );
  });

  commands.defer.action(async (id, { reason }) =>
    output.print(await decide('.', id, 'deferred', reason), renderRow),
  );
  commands.keep.action(async (id, { reason }) =>
    output.print(await decide('.', id, 'wont-fix', reason), renderRow),
  );

  commands.apply.action(async (ids, { verify }) => {
    const applied = await apply(ids, verify);
    if (applied.outcome !== 'applied') output.answerNo();
    output.print(applied, renderApplied);
  });

  // Reached only when a flag comes before its name.
  commands.decide.action(() => runBundle('cli-program'));

  commands.checkpoint.action(async () => output.print((await rows()).filter(isOpen), renderCheckpoint));
  commands.install.action(async () =>
    output.print(await installCheckpoint(), ({ path }) => `${path} now shows the open rows.`),
  );
  commands.remove.action(async () =>
    output.print(
      await removeCheckpoint(),
      ({ path, removed }) => `${path} ${removed ? 'no longer has' : 'did not have'} the checkpoint.`,
    ),
  );
  commands.claudeCode.action(answerHook);

  program
    .command('show')
    .argument('<id>')
    .action(async (id) => {
      const row = (await rows()).find((it) => it.id === id);
      if (!row) throw new CleanupError(`${LEDGER} has no row ${id}. See \`steward cleanup list\`.`);
      output.print(row, renderRow);
    });
}

async function rows() {
  const ledger = await listRows('.');
  tellProblems(ledger.problems);
  return ledger.rows;
}

function tellProblems(problems: Problem[]): void {
  for (const { line, problem } of problems)
    note(`warning: ${LEDGER}:${line} cannot be read, and is kept as it is: ${problem}.`);
}
