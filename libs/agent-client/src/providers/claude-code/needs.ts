import { join } from 'node:path';
import type { Login, Needs, User } from '../../sandbox/needs';
import {
  awsLogin,
  awsRegion,
  AZURE_LOGIN,
  GOOGLE_LOGIN,
  googleCredentials,
  vertexHost,
} from '../../sandbox/services';
import { objectAt, texts } from '../../sandbox/settings';

const MANAGED = ['/etc/claude-code', '/Library/Application Support/ClaudeCode'];

const login: Login = {
  file: '.credentials.json',
  entries: (content) => ({ ...objectAt(content.mcpOAuth), claudeAiOauth: content.claudeAiOauth }),
  tokens: ['accessToken', 'refreshToken'],
  time: 'expiresAt',
  sharedVariable: 'CLAUDE_SECURESTORAGE_CONFIG_DIR',
};

export function needs({ home, env: given, read }: User): Needs {
  const path = given.CLAUDE_CONFIG_DIR || join(home, '.claude');
  const whole = objectAt(read(join(given.CLAUDE_CONFIG_DIR || home, '.claude.json')));
  // These two describe the user's other work.
  const state = { ...whole, projects: undefined, githubRepoPaths: undefined };
  const files = [join(path, 'settings.json'), ...MANAGED.map((it) => join(it, 'managed-settings.json'))];
  const settings = [state, ...files.map(read)];
  const env = { ...given };
  for (const [name, value] of settings.flatMap((it) => Object.entries(objectAt(it, 'env'))))
    env[name] = String(value);
  const isOn = (name: string) => /^(1|true|yes|on)$/i.test(env[`CLAUDE_CODE_USE_${name}`] ?? '');
  const hasAccount =
    !env.CLAUDE_CODE_OAUTH_TOKEN && 'claudeAiOauth' in objectAt(read(join(path, login.file)));
  const [api, ...hosts] = hostsOf(env, isOn, hasAccount);

  return {
    api: texts(api),
    hosts: texts(...hosts),
    folders: [
      {
        path,
        variable: 'CLAUDE_CONFIG_DIR',
        shown: [
          '{settings,remote-settings,policy-limits}.json',
          '*.{md,sh,py,js,mjs,cjs,ts}',
          '{agents,commands,hooks,output-styles,rules,scripts,skills}',
          // Plugins keep their data beside these.
          'plugins/{*.json,cache,marketplaces}',
        ],
        written: { '.claude.json': JSON.stringify(state) },
        kept: 'projects',
        login,
      },
    ],
    readable: [...MANAGED, isOn('VERTEX') ? googleCredentials(home, env) : undefined],
    settings,
    env: {
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
      ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
      // By default it writes to /tmp, which a sandbox on macOS lacks.
      ...(process.platform === 'darwin' && { CLAUDE_CODE_TMPDIR: env.TMPDIR }),
    },
  };
}

/** The model's host comes first. */
function hostsOf(env: NodeJS.ProcessEnv, isOn: (name: string) => boolean, hasAccount: boolean) {
  const region = awsRegion(env);
  const mantle =
    isOn('MANTLE') && (env.ANTHROPIC_BEDROCK_MANTLE_BASE_URL || `bedrock-mantle.${region}.api.aws`);
  if (isOn('BEDROCK')) {
    const runtime = (it = region) => `bedrock-runtime.${it}.amazonaws.com`;
    return [
      env.ANTHROPIC_BEDROCK_BASE_URL || runtime(),
      runtime(env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION),
      `bedrock.${region}.amazonaws.com`,
      mantle,
      ...awsLogin(region),
    ];
  }
  if (mantle) return [mantle, ...awsLogin(region)];
  if (isOn('VERTEX')) {
    const regions = Object.keys(env).flatMap((name) => (name.startsWith('VERTEX_REGION_') ? env[name] : []));
    return [
      env.ANTHROPIC_VERTEX_BASE_URL || vertexHost(env.CLOUD_ML_REGION || 'us-east5'),
      ...texts(...regions).map(vertexHost),
      ...GOOGLE_LOGIN,
    ];
  }
  if (isOn('FOUNDRY')) {
    const resource = env.ANTHROPIC_FOUNDRY_RESOURCE;
    return [env.ANTHROPIC_FOUNDRY_BASE_URL || (resource && `${resource}.services.ai.azure.com`), AZURE_LOGIN];
  }
  const account = hasAccount ? ['api.anthropic.com', 'platform.claude.com'] : [];
  return [env.ANTHROPIC_BASE_URL || 'api.anthropic.com', ...account];
}
