import { basename, isAbsolute } from 'node:path';
import { InvalidInputError } from '@steward/api';
import { isSameRepository, normalize, readAddress, withoutLogin, type Address } from './address';
import { USUAL_DEFAULTS } from './listing';
import { askLocal, findRepository, readConfig, type Config, type LocalRepository } from './local';
import { redirectionOf, remoteNames, remotesOfBranch, routesOf, type Route } from './remotes';

/** Where a project's work lands, and what was learned on the way there. */
export interface Source extends Address {
  /** The local repository that was named, and its remote if that is the origin. */
  path?: string;
  remote?: string;
  /** The local branch whose remote was taken, if the target was not known. */
  guess?: { branch: string; originOf: (target: string) => Promise<string> };
  name: string;
}

const CHOOSE = 'Steward fetches from and lands on one repository. Name it with --origin <URL>.';

function refuse(message: string, field = 'source'): never {
  throw new InvalidInputError(message, { field });
}

/** A clone leads to where `git push` would send the target. Refuses whatever leaves that in doubt. */
export async function locateSource(
  source: string,
  given: { target?: string; origin?: string } = {},
): Promise<Source> {
  const address = normalize(source);
  const local = isAbsolute(address) ? await findRepository(address, 'source') : undefined;
  if (!local || given.origin !== undefined) {
    const found = await (given.origin === undefined
      ? locateOrigin(source, 'source')
      : locateOrigin(given.origin));
    return { ...found, path: local?.path, name: nameOf(local?.path ?? found.origin) };
  }

  const { path, clone } = local;
  const named = {
    path,
    name: nameOf(clone && path.endsWith('/.bare') ? path.slice(0, -'.bare'.length) : path),
  };
  const config = clone ? await readConfig(clone) : [];
  if (remoteNames(config).length === 0) return { ...named, origin: path };
  const branch = given.target ?? (await guessTarget(clone ?? path, config));
  const originOf = async (target: string) => (await followBranch(local, config, target)).origin;
  return { ...named, ...(await followBranch(local, config, branch)), guess: { branch, originOf } };
}

/** An origin that was named outright. The service's own git rewrites it at each use, as the user's would. */
export async function locateOrigin(typed: string, field = 'origin'): Promise<Address> {
  const address = await readAddress(normalize(typed, isAbsolute(typed) ? '/' : undefined), field);
  const problem = explainSplit(await readConfig(), address.origin);
  return problem ? refuse(problem, field) : address;
}

/** Says so if this configuration sends pushes for an address to another repository than its fetches. */
export function explainSplit(config: Config, origin: string): string | undefined {
  const { fetch, push } = routesOf(config, origin);
  const other = push.find(({ url }) => !isSameRepository(normalize(url), normalize(fetch.url)));
  return (
    other &&
    `git fetches from ${withoutLogin(fetch.url)}, but a pushInsteadOf rule makes it push to ${withoutLogin(other.url)}. ${CHOOSE}`
  );
}

/** The origin has the last word on its default branch, but which remote to ask depends on the branch. */
async function guessTarget(clone: string, config: Config): Promise<string> {
  const format = '--format=%(HEAD)%(refname) %(symref)';
  const heads = remoteNames(config).map((name) => `refs/remotes/${name}/HEAD`);
  const refs = (await askLocal(clone, ['for-each-ref', format, 'refs/heads', ...heads])).split('\n');
  const find = (pattern: RegExp) => refs.flatMap((line) => pattern.exec(line)?.at(-1) ?? []);
  const branches = find(/^.refs\/heads\/([^ ]+) /);
  const likely = [...find(/^ (refs\/remotes\/[^ ]+\/)HEAD \1(.+)/), ...USUAL_DEFAULTS];
  return likely.find((name) => branches.includes(name)) ?? find(/^\*refs\/heads\/([^ ]+) /)[0] ?? 'HEAD';
}

async function followBranch(
  { path, clone }: LocalRepository,
  config: Config,
  branch: string,
): Promise<Address & { remote: string }> {
  const { pull, push } = remotesOfBranch(config, branch);
  if (!pull || !push)
    refuse(
      `${path} has the remotes ${remoteNames(config).join(', ')}, and ${branch} follows none. ${CHOOSE}`,
    );
  const placeOf = (url: string) => normalize(url, clone);
  const show = ({ remote, url }: Route) => `${withoutLogin(url)} (${withoutLogin(remote)})`;
  const { fetch } = routesOf(config, pull);
  const pushes = routesOf(config, push).push;
  const [route = fetch] = pushes;
  if (pushes.some(({ url }) => !isSameRepository(placeOf(url), placeOf(fetch.url)))) {
    const to = pushes.map(show).join(' and ');
    refuse(`in ${path}, git pulls ${branch} from ${show(fetch)} but pushes it to ${to}. ${CHOOSE}`);
  }
  const refspec = redirectionOf(config, push, branch);
  if (refspec) {
    refuse(
      `in ${path}, remote.${push}.push is "${refspec}", so git does not push ${branch} to the branch of that name. To land there all the same, give --origin <URL>.`,
    );
  }

  // The service's git applies the global rules to whatever is stored, and they must not lead elsewhere.
  const global = await readConfig();
  for (const url of [route.url, route.written]) {
    const routes = routesOf(global, placeOf(url));
    if ([routes.fetch, ...routes.push].every((it) => isSameRepository(placeOf(it.url), placeOf(route.url))))
      return { ...(await readAddress(placeOf(url), 'source')), remote: withoutLogin(push) };
  }
  refuse(
    `${path} pushes to ${show(route)}, but outside that clone an insteadOf or pushInsteadOf rule of your git configuration leads elsewhere. ${CHOOSE}`,
  );
}

function nameOf(address: string): string {
  const name = basename(address.replace(/\/?\.git\/*$/, '').replaceAll(':', '/'))
    .replace(/[^\w.-]+/g, '-')
    .replace(/\.{2,}/g, '.')
    .slice(0, 56)
    .replace(/^[^A-Za-z0-9]+|(\.lock|[.-])+$/g, '');
  return name || 'project';
}

/** How many commits the local repository has on its own copy of a branch that `commit` lacks. */
export async function countUnpushed(
  { path, remote }: Source,
  branch: string,
  commit: string,
): Promise<number> {
  if (!path || !remote) return 0;
  const range = [`refs/heads/${branch}`, '--not', commit, `refs/remotes/${remote}/${branch}`];
  // A partial clone would try to fetch a commit that it lacks.
  const args = ['rev-list', '--count', '--ignore-missing', '--missing=allow-any', ...range, '--'];
  return Number(await askLocal(path, args, [128]));
}
