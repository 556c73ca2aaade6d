import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Command } from '@commander-js/extra-typings';
import { addAgentCommands } from './agents/commands';
import { addTokenCommands } from './agents/tokens';
import { addCleanupOutline } from './cleanup/outline';
import { withExamples } from './define';
import { addDigestCommand } from './digest';
import { addForgeCommands } from './forge/commands';
import { frame } from './frame';
import type { Invocation } from './invocation';
import { addLockCommands } from './locks/commands';
import { addPresenceCommands } from './presence/commands';
import { addMemoryCommands } from './memory/commands';
import { addDocumentCommands } from './documents/commands';
import { addErrorCommands } from './errors/commands';
import { addMessageCommands } from './messages/commands';
import { addMcpCommands } from './mcp/commands';
import { addRoleCommands } from './roles/commands';
import { addLimitCommands } from './limits/commands';
import { addPlaybookCommands } from './playbooks/commands';
import { addBranchCommands } from './projects/branches';
import { addProjectCommands } from './projects/commands';
import { addInitCommand } from './projects/init';
import { addSecretCommands } from './projects/secrets';
import { addQueueCommands } from './queue/commands';
import { addSubmitCommand } from './queue/submit';
import { addRunCommands } from './runs/commands';
import { addEventCommands } from './runs/events';
import { addSessionCommands } from './sessions/commands';
import { addGoalCommand } from './sessions/control';
import { addShowCommand } from './show';
import { addDataCommands } from './stack/backups';
import { addStackCommands } from './stack/commands';
import { addLoginCommands } from './stack/login';
import { addOpenCommand } from './stack/open';
import { addServiceCommands } from './stack/service';
import { addImportCommands } from './stoneforge/command';
import { addTaskCommands } from './tasks/commands';
import { addDependencyCommands } from './tasks/dependencies';
import { addIssueCommands } from './tasks/issues';
import { addPlanCommands } from './tasks/plans';
import { addUpkeepOutline } from './upkeep/outline';

const sections = {
  'Work:': [
    addGoalCommand,
    addTaskCommands,
    addSubmitCommand,
    addQueueCommands,
    addDigestCommand,
    addShowCommand,
    addPlanCommands,
    addIssueCommands,
    addDependencyCommands,
  ],
  'Agents:': [addAgentCommands, addSessionCommands, addRoleCommands, addLimitCommands],
  'Stewards:': [addPlaybookCommands, addRunCommands, addEventCommands, addCleanupOutline, addUpkeepOutline],
  'Coordination:': [
    addMcpCommands,
    addLockCommands,
    addPresenceCommands,
    addMessageCommands,
    addMemoryCommands,
    addDocumentCommands,
    addErrorCommands,
  ],
  'Set-up:': [
    addInitCommand,
    addProjectCommands,
    addSecretCommands,
    addForgeCommands,
    addBranchCommands,
    addImportCommands,
  ],
  'The stack:': [
    addStackCommands,
    addServiceCommands,
    addLoginCommands,
    addOpenCommand,
    addTokenCommands,
    addDataCommands,
  ],
};

export function createProgram(cli: Invocation): Command {
  const program = frame(cli, (root) => {
    for (const [heading, adders] of Object.entries(sections)) {
      root.commandsGroup(heading);
      for (const add of adders) add(root, cli);
    }
  }).hook('preAction', (_, command) => {
    cli.command = command;
    // Actions pass their flags on to the SDK, which refuses any that it does not know.
    for (const flag of ['json', 'project']) Reflect.deleteProperty(command.opts(), flag);
  });
  withExamples(program, [
    'steward init',
    'steward agent register e-worker-1 --role worker --provider claude-code',
    'steward task create --title "Add OAuth"',
    'steward submit my-branch --wait',
    'steward help task',
  ]);
  program.addHelpText(
    'after',
    () => `\nThe manual: ${fileURLToPath(new URL('../docs/README.md', import.meta.url))}`,
  );
  program.option('-V, --version', 'print the version');
  program.on('option:version', () => {
    const manifest = readFileSync(new URL('../package.json', import.meta.url), 'utf8');
    console.log((JSON.parse(manifest) as { version: string }).version);
    process.exit();
  });
  return program;
}
