import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cleanEnv } from '../harness/programs';

export const dummyKey = 'dummy-key-for-the-scripted-model';

/** Added to the environment, makes Claude Code behave as it does under a subscription. */
export const claudeSubscription = {
  ANTHROPIC_API_KEY: '',
  CLAUDE_CODE_OAUTH_TOKEN: `sk-ant-oat01-${dummyKey}`,
};

/** For each program, a `--model` other than its default, and the name by which the server is then asked. */
export const otherModel = {
  'claude-code': { given: 'haiku', requested: /haiku/ },
  // With a model that it knows, Codex hides MCP tools behind a search, which scripts cannot make.
  codex: { given: 'gpt-5.5', requested: /^gpt-5\.5$/ },
  opencode: { given: 'scripted/large', requested: /^large$/ },
};

const codexSwitches = `
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }
features = { plugins = false, apps = false }
`;

const codexConfig = (url: string, isQuiet: boolean) => `
model = "scripted"
model_provider = "scripted"
${isQuiet ? codexSwitches : ''}
[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
${isQuiet ? 'request_max_retries = 0\nstream_max_retries = 0' : ''}
`;

const opencodeConfig = (url: string) => ({
  model: 'scripted/small',
  enabled_providers: ['scripted'],
  provider: {
    scripted: {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${url}/v1`, apiKey: dummyKey },
      models: Object.fromEntries(
        ['small', 'large'].map((name) => [
          name,
          { name, limit: { context: 200_000, output: 8000 }, cost: { input: 3, output: 15 } },
        ]),
      ),
    },
  },
});

/**
 * The whole environment of all three programs: a new home, a dummy key, and no traffic but to the model. Unless it
 * `isQuiet`, their other traffic and their retries are left to Steward and its sandbox.
 */
export function agentEnvironment(
  home: string,
  modelUrl: string,
  { isQuiet = true } = {},
): Record<string, string> {
  const bin = process.env.STEWARD_TEST_AGENTS_BIN;
  if (!bin) throw new Error('these tests need the real coding agents. Run them with `npm run test:agents`.');
  mkdirSync(join(home, '.codex'), { recursive: true });
  writeFileSync(join(home, '.codex', 'config.toml'), codexConfig(modelUrl, isQuiet));
  writeFileSync(join(home, 'opencode.json'), JSON.stringify(opencodeConfig(modelUrl)));
  const switches = ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'SHARE'];
  const quiet = {
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    // Otherwise it shares one folder with every Claude Code that runs under the same user id.
    CLAUDE_CODE_TMPDIR: home,
    ...Object.fromEntries(switches.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
    npm_config_offline: 'true',
  };
  return {
    ...cleanEnv(home),
    PATH: [bin, process.env.PATH].join(delimiter),
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: dummyKey,
    OPENAI_API_KEY: dummyKey,
    OPENCODE_CONFIG: join(home, 'opencode.json'),
    ...(isQuiet && quiet),
  };
}
