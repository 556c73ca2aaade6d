import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { control, type Manager } from './manager';

const launchctl = (...args: string[]) => control('launchctl', ...args);
const domain = () => `gui/${userInfo().uid}`;
const labelOf = (name: string) => `local.${name}`;
const fileOf = (name: string) => join(homedir(), 'Library', 'LaunchAgents', `${labelOf(name)}.plist`);
const string = (text: string) =>
  `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
/** It fails for a job that is not loaded, which is as good. */
const unload = (name: string) => launchctl('bootout', `${domain()}/${labelOf(name)}`).catch(() => undefined);

export const launchd: Manager = {
  name: 'launchd',
  program: 'launchctl',
  fileOf,
  render: ({ name, start, env, log }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(labelOf(name))}
  <key>ProgramArguments</key>
  <array>
${start.map((word) => `    ${string(word)}`).join('\n')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([key, value]) => `    <key>${key}</key>${string(value)}`)
  .join('\n')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`,
  probe: () => launchctl('print', domain()),
  enable: (name) => launchctl('enable', `${domain()}/${labelOf(name)}`),
  async start(name) {
    await unload(name);
    await launchctl('bootstrap', domain(), fileOf(name));
  },
  disable: unload,
};
