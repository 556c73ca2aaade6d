import { fileURLToPath } from 'node:url';
import type { Command } from '@commander-js/extra-typings';
import { defaultHome } from '@steward/local-access';
import { checkAgents } from '../agents/check';
import { define } from '../define';
import { port } from '../input/values';
import type { Invocation } from '../invocation';
import { paintState } from '../output/colour';
import { fields } from '../output/layout';
import { note } from '../output/text';
import { whereOthersGo } from './current';
import { noteOtherBuild } from './outdated';
import { showStatus } from './status';
import { startStack } from './up';

export function addStackCommands(program: Command, cli: Invocation): void {
  define(
    program,
    'up',
    'Start the local stack. Installs the servers that are missing, and follows the log until Ctrl-C, which stops the stack. A running stack stays, unless it is of an earlier version or another build, which is restarted.',
    'steward up --detach',
    'STEWARD_HOME=/tmp/trial steward up --detach --port 0',
  )
    .option('-d, --detach', 'return once it is ready, and leave it running')
    .option(
      '--port <n>',
      "the gateway's port; 0 picks a free one (default: the last run's, at first 7420)",
      port,
    )
    .action((flags) => startStack(cli, flags));

  define(program, 'down', 'Stop the local stack. Its data stays.').action(async () => {
    const { down } = await import('@steward/local-stack');
    cli.print(await down(defaultHome()), (it) =>
      it.wasRunning ? 'Stopped the stack.' : 'The stack was not running.',
    );
    const { warning } = whereOthersGo();
    if (warning) note(warning);
  });

  define(
    program,
    'status',
    "Show the stack's health, its addresses and what needs attention. Exits with 3 if it is stopped or unhealthy.",
  ).action(() => showStatus(cli));

  define(
    program,
    'doctor',
    'Check what the local stack needs and, if it is running, the programs and logins of its agents. Exits with 1 if a check fails.',
  ).action(async () => {
    noteOtherBuild();
    const { doctor } = await import('@steward/local-stack');
    const found: { name: string; ok: boolean; detail: string; fix?: string }[] = [
      ...(await doctor(defaultHome())),
      ...(await checkAgents(cli)),
    ];
    const checks = found.map((check) => ({ ...check, fix: check.fix }));
    if (checks.some(({ ok }) => !ok)) cli.answerNo();
    cli.print(checks, (all) => {
      const rows = all.map(
        ({ name, ok, detail, fix }) =>
          [name, `${paintState(ok ? 'ok' : 'failed')}  ${detail}${fix ? `\n${fix}` : ''}`] as const,
      );
      return fields(Object.fromEntries(rows));
    });
  });

  define(
    program,
    'serve',
    'Run one service in the foreground, configured by the environment.',
    'steward serve gateway',
  )
    .argument('<service>', 'task, agent-registry, lock, memory, git, gateway, runner, all, or temporal-front')
    .action(async (service) => {
      // The host runs in this process, so that it gets the signals.
      process.argv.splice(2, Infinity, service);
      await import(fileURLToPath(new URL('./host.js', import.meta.url)));
    });
}
