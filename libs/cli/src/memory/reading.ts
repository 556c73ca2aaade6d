import type { Command } from '@commander-js/extra-typings';
import { present } from '@steward/api';
import { define } from '../define';
import { integer, repeatedOrListed } from '../input/values';
import type { Invocation } from '../invocation';
import { paint } from '../output/colour';
import { paragraphs } from '../output/layout';
import { note } from '../output/text';
import { renderMemories } from './render';

export function addReadingCommands(memory: Command, cli: Invocation): void {
  define(
    memory,
    'search',
    'Find memories, best first. The mode is `hybrid` when vectors took part, and otherwise `keyword`.',
    'steward memory search "token expiry" --scope src/auth',
    'steward memory search --scope src/auth/login.ts',
  )
    .argument('[query...]', 'words or identifiers; may be left out with --scope')
    .option('--scope <path>', 'rank the memories about this path higher')
    .option('--kind <kind>', 'only this kind (repeatable)', repeatedOrListed)
    .option(
      '--status <status>',
      'only this state (repeatable; default: proposed and approved)',
      repeatedOrListed,
    )
    .option('--limit <n>', 'the most to show (default: 10)', integer)
    .action(async (words, { scope: scopePath, kind: kinds, status: statuses, limit }) => {
      const steward = await cli.project();
      const found = await steward.searchMemories(words.join(' '), { scopePath, kinds, statuses, limit });
      const { hits, mode, notice, nextPageToken } = found;
      cli.print(
        hits.map(({ memory, score }) => ({ ...present(memory), score, mode })),
        (all) => paragraphs(renderMemories(all, 'No memory matches.'), paint('dim', `Mode: ${mode}`)),
      );
      if (notice) note(notice);
      if (nextPageToken && !cli.json) note('More memories match. Raise --limit to see them.');
    });

  define(
    memory,
    'list',
    'List memories, newest first.',
    'steward memory list --status proposed',
    'steward memory list --flagged',
  )
    .option('--kind <kind>', 'only this kind (repeatable)', repeatedOrListed)
    .option('--status <status>', 'only this state (repeatable)', repeatedOrListed)
    .option('--flagged', 'only those that the auditor flagged')
    .option('--limit <n>', 'the most to show', integer)
    .action(async ({ kind: kinds, status: statuses, ...flags }) => {
      const memories = await (await cli.project()).listMemories({ ...flags, kinds, statuses });
      cli.print(memories, (all) => renderMemories(all, 'No memories.'));
    });

  define(
    memory,
    'guidance',
    'Show what an agent is told when it claims a task.',
    'steward memory guidance t-4f2a',
  )
    .argument('<task>', 'the task')
    .option('--budget <characters>', 'the longest that it may be (default: 6000)', integer)
    .action(async (task, flags) => {
      cli.print(await cli.cluster().getGuidance(task, flags), ({ text, omitted }) =>
        paragraphs(
          text || (omitted === 0 && 'No memory applies to this task.'),
          omitted > 0 && paint('dim', `${omitted} more did not fit the budget.`),
        ),
      );
    });
}
