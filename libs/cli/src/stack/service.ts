import type { Command } from '@commander-js/extra-typings';
import { defaultHome } from '@steward/local-access';
import { define } from '../define';
import type { Invocation } from '../invocation';
import { note } from '../output/text';

export function addServiceCommands(program: Command, cli: Invocation): void {
  const service = define(program, 'service', 'Start the local stack at login, with systemd or launchd.');

  define(
    service,
    'install',
    "Start the local stack now and at each login, with this shell's home, Node, PATH and settings. Run it again to change them.",
  ).action(async () => {
    const { installService } = await import('@steward/local-stack');
    cli.print(
      await installService(defaultHome(), note),
      ({ manager, file, settings }) =>
        `${manager} starts the stack at each login, from ${file}.\nIt has this shell's ${['PATH', ...settings].join(', ')}.`,
    );
  });

  define(service, 'uninstall', 'No longer start the local stack at login. A running stack goes on.').action(
    async () => {
      const { uninstallService } = await import('@steward/local-stack');
      cli.print(await uninstallService(defaultHome()), ({ removed }) =>
        removed
          ? 'The stack no longer starts at login. `steward down` stops it if it is running.'
          : 'No service was installed for this home.',
      );
    },
  );
}
