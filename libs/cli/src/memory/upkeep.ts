import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import { readText } from '../input/files';
import type { Invocation } from '../invocation';
import { isTerminal } from '../output/colour';
import { paragraphs, table } from '../output/layout';
import { note, plain } from '../output/text';
import { renderMemories } from './render';

export function addUpkeepCommands(memory: Command, cli: Invocation): void {
  define(
    memory,
    'import',
    'Add or update memories from a YAML file, all or none. It is a list of {kind, title, content?, scope?, importance?, status?, id?}.',
    'steward memory import memories.yaml',
  )
    .argument('<file>', 'a path, or - for standard input')
    .action(async (file) => {
      const yaml = await readText(file);
      cli.print(
        await (await cli.project()).importMemories(yaml),
        ({ created, updated, unchanged }) =>
          `${created} created, ${updated} updated, ${unchanged} unchanged.`,
      );
    });

  define(
    memory,
    'export',
    'Print every memory as YAML that `memory import` reads.',
    'steward memory export > memories.yaml',
  ).action(async () => {
    const yaml = await (await cli.project()).exportMemories();
    if (cli.json) cli.print({ yaml }, () => '');
    else process.stdout.write(isTerminal(process.stdout) ? plain(yaml) : yaml);
  });

  define(
    memory,
    'audit',
    'Flag empty, vague, duplicate, similar and secret-bearing memories, and those whose files are gone. It also runs every 6 hours. The exit status is 1 if any is flagged.',
    'steward memory audit',
  ).action(async () => {
    const steward = await cli.project();
    const { notice, ...counts } = await steward.auditMemories();
    const memories = await steward.listMemories({ flagged: true });
    cli.print({ ...counts, memories }, ({ checked, flagged, memories }) =>
      paragraphs(
        table(
          memories.flatMap((it) => it.flags.map((flag) => ({ ...it, flag }))),
          {
            ID: (it) => it.id,
            FLAG: (it) => it.flag.kind,
            WHY: (it) => it.flag.detail,
            TITLE: (it) => it.title,
          },
        ),
        `${checked} checked, ${flagged} flagged.`,
      ),
    );
    if (notice) note(notice);
    if (counts.flagged > 0) cli.answerNo();
  });

  define(
    memory,
    'synthesize',
    'Propose one insight for each cluster of related memories. It also runs daily.',
    'steward memory synthesize',
  ).action(async () => {
    const { insights, notice } = await (await cli.project()).synthesizeMemories();
    cli.print(insights, (all) => renderMemories(all, 'No new insights.'));
    if (notice) note(notice);
  });
}
