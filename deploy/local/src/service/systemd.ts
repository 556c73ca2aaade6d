import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { InvalidInputError } from '@steward/api';
import { control, type Manager } from './manager';

const systemctl = (...args: string[]) => control('systemctl', '--user', ...args);
const quote = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;

/** systemd expands variables in the arguments, but not in the program's path. */
function commandLine([program = '', ...args]: string[]): string {
  if (/["'\\]/.test(program))
    throw new InvalidInputError(`systemd runs no program with a quote or backslash in its path: ${program}`);
  return [program, ...args.map((arg) => arg.replaceAll('$', () => '$$'))].map(quote).join(' ');
}

function fileOf(name: string): string {
  const { XDG_CONFIG_HOME = '' } = process.env;
  const config = isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(homedir(), '.config');
  return join(config, 'systemd', 'user', `${name}.service`);
}

export const systemd: Manager = {
  name: 'systemd',
  program: 'systemctl',
  fileOf,
  render: ({ start, stop, env }) => `# Written by "steward service install".
[Unit]
Description=Steward's local stack

[Service]
Type=oneshot
RemainAfterExit=yes
${Object.entries(env)
  .map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`)
  .join('\n')}
ExecStart=${commandLine(start)}
ExecStop=${commandLine(stop)}
TimeoutStopSec=90
# A gate that runs out of memory must not end the stack.
OOMPolicy=continue

[Install]
WantedBy=default.target
`,
  probe: () => systemctl('show-environment'),
  async enable(name) {
    await systemctl('daemon-reload');
    // By its path, since the manager's XDG_CONFIG_HOME need not be this shell's.
    await systemctl('enable', fileOf(name));
  },
  start: (name) => systemctl('start', `${name}.service`),
  disable: (name) => systemctl('disable', `${name}.service`),
  reload: () => systemctl('daemon-reload'),
};
