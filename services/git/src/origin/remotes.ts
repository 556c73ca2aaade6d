// Git's rules for where a branch is pulled from and pushed to, as git-config(1) and git-push(1) give them.

import { valuesOf, type Config } from './local';

/** One address of a remote. */
export interface Route {
  remote: string;
  /** As it is in the configuration, before `insteadOf` and `pushInsteadOf`. */
  written: string;
  url: string;
}

export function remoteNames(config: Config): string[] {
  return [...new Set(config.flatMap(({ key }) => /^remote\.(.+)\.(?:url|vcs)$/s.exec(key)?.[1] ?? []))];
}

/** Undefined where git has no remote to choose. */
export function remotesOfBranch(config: Config, branch: string): { pull?: string; push?: string } {
  // A branch that follows another local one has the remote `.`.
  const last = (key: string) => valuesOf(config, key).findLast((name) => name !== '.');
  const names = remoteNames(config);
  const usual = names.length === 1 ? names[0] : names.find((name) => name === 'origin');
  const pull = last(`branch.${branch}.remote`) ?? usual;
  // A `pushDefault` in the global configuration also applies to clones that have no such remote.
  const preferred = [last(`branch.${branch}.pushremote`), last('remote.pushdefault')];
  const push = preferred.find((name) => name && (names.includes(name) || /[:/]/.test(name))) ?? pull;
  return { pull: pull ?? push, push };
}

/** `remote` is a name or a URL. Git fetches from one address, and pushes to all of the others. */
export function routesOf(config: Config, remote: string): { fetch: Route; push: Route[] } {
  const urls = valuesOf(config, `remote.${remote}.url`);
  const [first = remote, ...more] = urls;
  const helper = valuesOf(config, `remote.${remote}.vcs`).at(-1);
  const route = (written: string, url = rewrite(config, 'insteadof', written) ?? written) => ({
    remote,
    written,
    url: helper ? `${helper}::${url}` : url,
  });
  const explicit = valuesOf(config, `remote.${remote}.pushurl`).map((url) => route(url));
  const rewritten = [first, ...more].flatMap((written) => {
    const url = rewrite(config, 'pushinsteadof', written);
    return url === undefined ? [] : [route(written, url)];
  });
  const plain = [first, ...more].map((url) => route(url));
  return { fetch: route(first), push: [explicit, rewritten].find((routes) => routes.length > 0) ?? plain };
}

/** The longest match wins, and of equals the first. */
function rewrite(config: Config, kind: 'insteadof' | 'pushinsteadof', url: string): string | undefined {
  const [rule] = config
    .filter(({ key, value }) => key.startsWith('url.') && key.endsWith(`.${kind}`) && url.startsWith(value))
    .toSorted((a, b) => b.value.length - a.value.length);
  return rule && rule.key.slice('url.'.length, -kind.length - 1) + url.slice(rule.value.length);
}

/** The remote's push refspec that sends a branch to some other ref, as Gerrit's `HEAD:refs/for/main` does. */
export function redirectionOf(config: Config, remote: string, branch: string): string | undefined {
  const names = ['HEAD', branch, `refs/heads/${branch}`, 'refs/heads/*', 'refs/*'];
  return valuesOf(config, `remote.${remote}.push`).find((refspec) => {
    const [from = '', to = from] = refspec.replace(/^\+/, '').split(':');
    return names.includes(from) && !names.includes(to);
  });
}
