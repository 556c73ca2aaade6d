import type { Command } from '@commander-js/extra-typings';
import { runBundle } from '../bundle';
import { defineUpkeep } from './define';

/** For the help of the whole program. */
export function addUpkeepOutline(program: Command): void {
  for (const command of Object.values(defineUpkeep(program)))
    command.action(() => runBundle('upkeep-program'));
}
