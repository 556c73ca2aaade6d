import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { addChangeCommands } from '../reviews/commands';
import { addClaimCommands } from './claims';
import { addEditingCommands } from './editing';
import { addMessageCommands } from './messages';
import { addReadingCommands } from './reading';
import { addStatusCommands } from './status';

export function addTaskCommands(program: Command, cli: Invocation): void {
  const task = define(program, 'task', 'Create, follow and work on tasks.');
  for (const add of [
    addEditingCommands,
    addReadingCommands,
    addChangeCommands,
    addClaimCommands,
    addStatusCommands,
    addMessageCommands,
  ])
    add(task, cli);
}
