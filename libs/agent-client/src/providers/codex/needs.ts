import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Login, Needs, User } from '../../sandbox/needs';
import { awsLogin, awsRegion } from '../../sandbox/services';
import { objectAt, parseSettings, texts } from '../../sandbox/settings';

const login: Login = {
  file: 'auth.json',
  entries: ({ tokens }) => ({ tokens }),
  tokens: ['id_token', 'access_token', 'refresh_token'],
  time: 'last_refresh',
};

export const codexHome = (home: string, env: NodeJS.ProcessEnv) => env.CODEX_HOME || join(home, '.codex');

export function needs({ home, env, read }: User): Needs {
  const path = codexHome(home, env);
  const own = read(join(path, 'config.toml'));
  const layers = [read('/etc/codex/config.toml'), own, parseSettings(env.CODEX_CONFIG)];
  const merged = (...keys: string[]) =>
    Object.fromEntries(layers.flatMap((layer) => Object.entries(objectAt(layer, ...keys))));
  const config = { ...merged(), ...merged('profiles', String(merged().profile)) };
  const providers = merged('model_providers');
  const [id = 'openai'] = texts(config.model_provider);

  const hasAccount = 'refresh_token' in objectAt(read(join(path, login.file)), 'tokens');
  const chatgpt = texts(config.chatgpt_base_url, 'chatgpt.com').slice(0, 1);
  const hasKey = Boolean(env.CODEX_API_KEY || env.OPENAI_API_KEY);
  const openai = [...(hasAccount ? chatgpt : []), ...(hasKey || !hasAccount ? ['api.openai.com'] : [])];
  const [region = awsRegion(env)] = texts(objectAt(providers, id, 'aws').region);
  const builtIn: Record<string, string[] | undefined> = {
    openai: config.openai_base_url
      ? texts(config.openai_base_url)
      : [...openai, ...texts(env.OPENAI_BASE_URL)],
    ollama: [env.CODEX_OSS_BASE_URL || `localhost:${env.CODEX_OSS_PORT || 11434}`],
    lmstudio: [env.CODEX_OSS_BASE_URL || `localhost:${env.CODEX_OSS_PORT || 1234}`],
    'amazon-bedrock': [`bedrock-mantle.${region}.api.aws`, `bedrock-runtime.${region}.amazonaws.com`],
  };
  const urlOf = (provider: unknown) => texts(objectAt(provider).base_url);

  return {
    api: urlOf(providers[id]).length > 0 ? urlOf(providers[id]) : (builtIn[id] ?? openai),
    hosts: [
      // A wrapper's arguments may choose any of them.
      ...Object.values(providers).flatMap(urlOf),
      ...(hasAccount ? [...chatgpt, env.CODEX_REFRESH_TOKEN_URL_OVERRIDE || 'auth.openai.com'] : []),
      ...(id === 'amazon-bedrock' ? awsLogin(region) : []),
    ],
    unreported: ['chatgpt.com'],
    folders: [
      {
        path,
        variable: 'CODEX_HOME',
        shown: [
          '*.{toml,md,sh,py,js,mjs}',
          '{.env,hooks.json,models_cache.json}',
          '{agents,hooks,prompts,rules}',
          'plugins/cache',
          // It unpacks its own skills beside these.
          'skills/*',
        ],
        written: own || !existsSync(join(path, 'config.toml')) ? { 'config.toml': quietly(own) } : {},
        kept: 'sessions',
        login,
      },
      { path: join(home, '.agents'), shown: ['skills'] },
    ],
    readable: [env.CODEX_CA_CERTIFICATE],
    settings: layers,
    env: {},
  };
}

/** The user's settings without the traffic that starts with the program, before a session's own settings count. */
function quietly(settings: unknown): string {
  const own = objectAt(settings);
  return stringify({
    ...own,
    // These would name folders of the user's.
    ...{ sqlite_home: undefined, log_dir: undefined, projects: undefined },
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    otel: { exporter: 'none', trace_exporter: 'none', metrics_exporter: 'none' },
    // Plugins are fetched from GitHub at each start.
    features: { apps: false, plugins: 'plugins' in own, ...objectAt(own.features) },
  });
}
