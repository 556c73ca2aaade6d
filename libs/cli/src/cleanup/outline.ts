import type { Command } from '@commander-js/extra-typings';
import { runBundle } from '../bundle';
import type { Invocation } from '../invocation';
import { showRun } from '../runs/commands';
import { defineCleanup } from './define';

/** For the help of the whole program, and for the one command that needs the stack. */
export function addCleanupOutline(program: Command, cli: Invocation): void {
  const { decide, ...local } = defineCleanup(program);
  for (const command of Object.values(local)) command.action(() => runBundle('cleanup-program'));
  decide.action(async (decision, ids, { reason, wait }) =>
    showRun(cli, await (await cli.project()).decideCleanup(decision, ids, { reason }), { wait }),
  );
}
