import { devNull } from 'node:os';
import type { GitOptions } from './command';

// These say how to reach a remote or where the user's configuration is. The other GIT_ variables
// redirect git to another repository or change what it writes.
const inheritedGitVariable =
  /^GIT_(SSH.*|SSL_.*|PROXY_.*|HTTP_.*|ASKPASS|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

/** For a command whose output is read or quoted, and that sees the user's configuration. */
export const PLAIN_OUTPUT = Object.fromEntries(
  ['ui', 'advice', 'push', 'remote', 'transport'].map((part) => [`color.${part}`, 'false']),
);

function isInherited(name: string): boolean {
  // Hooks and credential helpers see this environment, and Steward's own variables hold its keys.
  return name.startsWith('GIT_') ? inheritedGitVariable.test(name) : !name.startsWith('STEWARD_');
}

export function gitEnvironment({ env, config, isolated }: GitOptions): Record<string, string> {
  const result: Record<string, string> = { GIT_ASKPASS: '' };
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && isInherited(name)) result[name] = value;
  }
  const settings = Object.entries({ ...(isolated && { 'core.attributesFile': devNull }), ...config }).flatMap(
    ([key, values]) => [values].flat().map((value) => ({ key, value })),
  );
  settings.forEach(({ key, value }, index) => {
    result[`GIT_CONFIG_KEY_${index}`] = key;
    result[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  return {
    ...result,
    GIT_CONFIG_COUNT: String(settings.length),
    LC_ALL: 'C',
    GIT_TERMINAL_PROMPT: '0',
    GCM_INTERACTIVE: 'never',
    GIT_EDITOR: 'true',
    // Otherwise ssh asks on the terminal for a passphrase or about an unknown host.
    SSH_ASKPASS: 'false',
    SSH_ASKPASS_REQUIRE: 'force',
    ...(isolated && { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' }),
    ...env,
  };
}
