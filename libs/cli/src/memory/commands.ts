import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { addDownloadCommand } from './download';
import { addReadingCommands } from './reading';
import { addUpkeepCommands } from './upkeep';
import { addWritingCommands } from './writing';

export function addMemoryCommands(program: Command, cli: Invocation): void {
  const memory = define(program, 'memory', 'Keep and find what agents have learnt.');
  for (const add of [addWritingCommands, addReadingCommands, addUpkeepCommands, addDownloadCommand])
    add(memory, cli);
}
