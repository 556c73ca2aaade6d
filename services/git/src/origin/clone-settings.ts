import { GitError } from '@steward/git';
import { isSameRepository, normalize } from './address';
import { readConfig, valuesOf } from './local';
import { remoteNames, routesOf } from './remotes';

/** What the user's clone has, beyond the global configuration, for reaching the origin. */
export interface CloneSettings {
  /** Where relative paths in the settings start. */
  folder: string;
  config: Record<string, string[]>;
}

const forConnecting =
  /^(https?|credential|ssh|fetch\.fsck)\.|^core\.(sshcommand|gitproxy)$|^(fetch|transfer)\.fsckobjects$|^protocol\.version$|^lfs\.((push)?url|.+\.access)$/;

/**
 * They are read from the clone and never stored, since they may hold secrets and the user may change them.
 * Settings that an `includeIf` gives to the clone count as its own. A clone that is gone has none.
 */
export async function readCloneSettings(
  path: string | undefined,
  origin: string,
): Promise<CloneSettings | undefined> {
  if (!path || origin.startsWith('/')) return undefined;
  const [all, global] = await Promise.all([
    readConfig(path).catch((error: unknown) => {
      if (error instanceof GitError) return [];
      throw error;
    }),
    readConfig(),
  ]);
  const files = new Set(global.map(({ file }) => file));
  const config: CloneSettings['config'] = {};
  for (const { key, value, file } of all)
    if (!files.has(file) && forConnecting.test(key)) (config[key] ??= []).push(value);

  const remote = remoteNames(all).find((name) => {
    const { fetch, push } = routesOf(all, name);
    return [fetch, ...push].some(({ url }) => isSameRepository(normalize(url, path), origin));
  });
  // Git takes a URL for the name of a remote, so this is how the remote's own settings apply to it.
  for (const name of ['proxy', 'proxyauthmethod', 'uploadpack', 'receivepack']) {
    const values = remote ? valuesOf(all, `remote.${remote}.${name}`) : [];
    if (values.length > 0) config[`remote.${origin}.${name}`] = values;
  }
  for (const name of ['url', 'pushurl']) {
    const values = remote ? valuesOf(all, `remote.${remote}.lfs${name}`) : [];
    if (values.length > 0) config[`lfs.${name}`] ??= values;
  }
  return Object.keys(config).length > 0 ? { folder: path, config } : undefined;
}
