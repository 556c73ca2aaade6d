import type { Command } from '@commander-js/extra-typings';
import type { Why } from '@steward/sdk';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { paintState } from '../output/colour';
import { fields } from '../output/layout';
import { oneLine } from '../output/text';

export function addWhyCommand(task: Command, cli: Invocation): void {
  define(task, 'why', 'Say the one thing that a task waits for, and the command that would help.')
    .argument('<id>', 'the task')
    .action(async (id) => {
      cli.print(await cli.cluster().explainTask(id), ({ reason, message, next }) =>
        fields({ reason: paintState(reason), why: message, next }),
      );
    });
}

export const whyLine = ({ reason, message, next }: Why) => oneLine(`${reason}: ${message} Next: ${next}`);
