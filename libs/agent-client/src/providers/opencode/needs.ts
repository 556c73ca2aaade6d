import { join } from 'node:path';
import type { Folder, Login, Needs, User } from '../../sandbox/needs';
import {
  awsLogin,
  awsRegion,
  GOOGLE_LOGIN,
  googleCredentials,
  hostOfService,
  servicesWithKeys,
  vertexHost,
} from '../../sandbox/services';
import { objectAt, parseSettings, texts } from '../../sandbox/settings';

const login: Login = {
  file: 'auth.json',
  // An entry of the type `wellknown` names a server whose settings are loaded, plugins among them.
  entries: (content) =>
    Object.fromEntries(Object.entries(content).filter(([, entry]) => objectAt(entry).type === 'oauth')),
  tokens: ['access', 'refresh'],
  time: 'expires',
};

export function needs({ home, env, model, read }: User): Needs {
  const xdg = (kind: string, usual: string) => join(env[`XDG_${kind}_HOME`] || join(home, usual), 'opencode');
  const [data, cache] = [xdg('DATA', '.local/share'), xdg('CACHE', '.cache')];
  const further = texts(join(home, '.opencode'), env.OPENCODE_CONFIG_DIR);
  const configFolders = [...new Set([xdg('CONFIG', '.config'), ...further])];
  const files = [...configFolders, '/etc/opencode'].flatMap((folder) =>
    ['config.json', 'opencode.json', 'opencode.jsonc'].map((name) => join(folder, name)),
  );
  const settings = [
    ...texts(...files, env.OPENCODE_CONFIG).map(read),
    parseSettings(env.OPENCODE_CONFIG_CONTENT),
  ];
  const configs = settings.map((it) => objectAt(it));
  const logins = objectAt(parseSettings(env.OPENCODE_AUTH_CONTENT) ?? read(join(data, login.file)));
  const catalogue = objectAt(read(env.OPENCODE_MODELS_PATH || join(cache, 'models.json')));

  const listed = (key: string) => configs.map((it) => it[key]).findLast((it) => Array.isArray(it));
  const hasKey = (id: string) =>
    texts(...Object.values(objectAt(catalogue, id, 'env'))).some((it) => env[it]);
  const chosen = texts(model, ...configs.flatMap((it) => [it.model, it.small_model]));
  const ids = [
    ...Object.keys(logins),
    ...configs.flatMap((it) => Object.keys(objectAt(it.provider))),
    ...servicesWithKeys(env),
    ...Object.keys(catalogue).filter(hasKey),
    ...chosen.map((name) => name.replace(/\/.*/, '')),
    // With no model chosen, it may take one of its own hosted ones.
    ...(chosen.length === 0 ? ['opencode'] : []),
  ].filter(
    (id) =>
      (listed('enabled_providers')?.includes(id) ?? true) && !listed('disabled_providers')?.includes(id),
  );

  /** The model's host comes first. */
  function hostsOf(id: string): string[] {
    const layers = configs.map((it) => objectAt(it.provider, id));
    const options = Object.fromEntries(layers.flatMap((it) => Object.entries(objectAt(it.options))));
    const entry = objectAt(logins, id);
    const variable = id.toUpperCase();
    const own = texts(
      options.baseURL,
      options.endpoint,
      ...layers.map(({ api }) => api),
      env[`${variable}_BASE_URL`],
    );
    const [usual, ...others] = cloudHosts(id, { ...objectAt(entry.metadata), ...entry, ...options }, env);
    const [api] = texts(...own, usual, objectAt(catalogue, id).api, hostOfService(id));
    return texts(api, ...others).map((url) =>
      url.replace(/(?:\{env:|\$\{)(\w+)\}/g, (_, name: string) => env[name] ?? ''),
    );
  }
  const hosts = [...new Set(ids)].map(hostsOf);

  // In a folder of settings that it can write to, it installs packages at each start.
  const asConfig = (path: string): Folder => ({
    path,
    shown: ['*'],
    written: { '.gitignore': '' },
    readOnly: true,
  });
  return {
    api: hosts.flatMap((each) => each.slice(0, 1)),
    hosts: [...hosts.flat(), env.OPENCODE_MODELS_URL || 'models.opencode.ai'],
    folders: [
      ...configFolders.map(asConfig),
      { path: data, kept: 'conversations', login },
      { path: xdg('STATE', '.local/state'), shown: ['model.json'] },
      { path: cache, shown: ['models*.json', 'bin', 'packages/[^@]*', 'packages/@*/*'] },
      { path: join(home, '.claude'), shown: ['CLAUDE.md', 'skills'] },
      { path: join(home, '.agents'), shown: ['skills'] },
    ],
    readable: [
      env.OPENCODE_CONFIG,
      env.OPENCODE_MODELS_PATH,
      ids.some((id) => id.startsWith('google-vertex')) ? googleCredentials(home, env) : undefined,
    ],
    settings,
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_SHARE: '1',
    },
  };
}

/** For the providers whose hosts depend on the login. The model's comes first. */
function cloudHosts(id: string, options: Record<string, unknown>, env: NodeJS.ProcessEnv): string[] {
  if (id === 'openai' && options.type === 'oauth') return ['chatgpt.com', 'auth.openai.com'];
  if (options.type === 'wellknown') return [id];
  if (id === 'amazon-bedrock') {
    const [region = awsRegion(env)] = texts(options.region);
    return [`bedrock-runtime.${region}.amazonaws.com`, ...awsLogin(region)];
  }
  if (id.startsWith('google-vertex')) {
    const regions = texts(
      options.location,
      env.GOOGLE_VERTEX_LOCATION,
      env.GOOGLE_CLOUD_LOCATION,
      env.VERTEX_LOCATION,
    );
    return [...[...regions, 'global', 'us-central1'].map(vertexHost), ...GOOGLE_LOGIN];
  }
  const resources = id === 'azure' ? texts(options.resourceName, env.AZURE_RESOURCE_NAME) : [];
  return resources.map((name) => `${name}.openai.azure.com`);
}
