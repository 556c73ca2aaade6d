export interface Address {
  /** The forge's own address, which for Gitea may have a path. */
  root: string;
  owner: string;
  repo: string;
}

/** Where an origin's forge is. One that is reached by SSH is taken to serve HTTPS on the same host. */
export function locate(origin: string): Address | undefined {
  const scp = /^(?:[^@/]+@)?([^:/]+):(?!\/\/)\/?(.+)$/.exec(origin);
  const url = URL.parse(scp ? `ssh://${scp[1] ?? ''}/${scp[2] ?? ''}` : origin);
  if (!url || !/^(https?|ssh|git):$/.test(url.protocol)) return undefined;
  const parts = url.pathname
    .replace(/(\.git)?\/*$/, '')
    .split('/')
    .filter(Boolean);
  const [owner, repo] = parts.splice(-2);
  if (!owner || !repo) return undefined;
  const site = url.protocol.startsWith('http')
    ? url.origin
    : `https://${url.hostname.replace(/^ssh\.(?=github\.com$)/, '')}`;
  return { root: [site, ...parts].join('/'), owner, repo };
}

export const githubApi = (address: Address): string => hostedApi(address) ?? `${address.root}/api/v3`;

/** The API of one of GitHub's own sites. Enterprise Server has its API at `/api/v3`. */
export function hostedApi({ root }: Address): string | undefined {
  const host = new URL(root).hostname.replace(/^www\./, '');
  return host === 'github.com' || host.endsWith('.ghe.com') ? `https://api.${host}` : undefined;
}
