import { limits } from '@steward/api';
import { streamText } from '../input/files';
import type { Invocation } from '../invocation';
import { table } from '../output/layout';
import { progressBar } from '../output/progress';
import { count } from '../output/text';

const labels: Partial<Record<string, string>> = {
  sending: 'Characters sent',
  reading: 'Tasks read',
  waiting: 'Waiting for another import of this project',
  reconnecting: 'Waiting for Steward to answer again',
  checking: 'Tasks checked',
  creating: 'Tasks created',
  releasing: 'Tasks released',
};

export async function importFile(cli: Invocation, file: string): Promise<void> {
  const steward = await cli.project();
  const bar = progressBar();
  let [made, existing] = [0, 0];

  async function* imported() {
    for await (const tasks of steward.importTaskStream(
      streamText(file, limits.importParts * limits.importPart),
      {
        onProgress: ({ step, done, total }) => bar.show(labels[step] ?? step, done, total),
      },
    )) {
      bar.clear();
      const old = tasks.filter((task) => task.existing).length;
      [made, existing] = [made + tasks.length - old, existing + old];
      yield tasks;
    }
  }

  await cli
    .printBatches(imported(), (tasks) =>
      table(tasks, { ID: (it) => it.id, KEY: (it) => it.key, TITLE: (it) => it.title }),
    )
    .finally(() => bar.clear());
  const left = existing > 0 ? ` Already there, and not changed: ${count(existing, 'task')}.` : '';
  if (!cli.json) cli.print(`Imported ${count(made, 'task')}.${left}`, String);
}
