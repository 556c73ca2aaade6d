import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { addAgentRunCommands } from '../runs/commands';
import { addAgentSessionCommands } from '../sessions/control';
import { warnIfIdle } from './check';
import { renderAgent, renderAgents } from './render';
import { settingsFrom, withSettings } from './settings';

export function addAgentCommands(program: Command, cli: Invocation): void {
  const agent = define(program, 'agent', 'Register, start and watch directors, workers and stewards.');

  withSettings(
    define(
      agent,
      'register',
      "Register an agent. Ready tasks are dispatched to ephemeral workers that have a provider. That of `command` runs through the shell in the task's worktree, with STEWARD_TASK_ID, STEWARD_TASK_TITLE, STEWARD_GATE_COMMAND, STEWARD_PROMPT_FILE and STEWARD_MESSAGES_FILE set.",
      'steward agent register e-worker-1 --role worker --provider claude-code --max-concurrent 3',
      'steward agent register e-worker-2 --role worker --command "node /path/to/worker.js"',
      'steward agent register m-steward-2 --role steward --focus merge --max-concurrent 3',
      'steward agent register linter --role steward --focus custom --playbook pb-4f2a --cron "0 2 * * 1" --timezone Europe/Berlin',
    ),
  )
    .argument('<name>', "the agent's name")
    .requiredOption('--role <role>', 'director, worker or steward')
    .action(async (name, { role, ...flags }) => {
      const registered = await (await cli.project()).registerAgent({ name, role, ...settingsFrom(flags) });
      cli.print(registered, (it) => `Registered the ${it.role} ${it.name} (${it.id}).`);
      await warnIfIdle(cli.cluster(), registered);
    });

  withSettings(
    define(
      agent,
      'set',
      "Change an agent's settings. --cron and --on replace all of its triggers. An empty value removes a setting, and a new provider clears the command, the model and the executables.",
      'steward agent set m-steward-1 --max-concurrent 4',
    ),
  )
    .argument('<name>', "the agent's name")
    .option('--clear-triggers', 'remove its triggers')
    .action(async (name, { clearTriggers, ...flags }) => {
      const settings = settingsFrom(flags);
      if (clearTriggers) settings.triggers ??= [];
      const changed = await (await cli.project()).updateAgent(name, settings);
      cli.print(changed, renderAgent);
      const { provider, command, model, executable, fallbackExecutables } = settings;
      await warnIfIdle(cli.cluster(), changed, {
        checkProgram: (provider ?? command ?? model ?? executable ?? fallbackExecutables) !== undefined,
      });
    });

  define(agent, 'list', 'List the agents.')
    .option('--role <role>', 'only those of this role')
    .action(async (filter) => {
      cli.print(await (await cli.project()).listAgents(filter), renderAgents);
    });

  addAgentRunCommands(agent, cli);
  addAgentSessionCommands(agent, cli);

  define(
    agent,
    'remove',
    'Remove an agent. Its tasks and reviews finish, and its runs and its interactive session are stopped.',
  )
    .argument('<name>', "the agent's name")
    .action(async (name) => {
      cli.print(await (await cli.project()).removeAgent(name), (it) => `Removed ${it.name}.`);
    });
}
