import { InvalidInputError, NotFoundError, present, RefusedError } from '@steward/api';
import { Pull, type Work } from '@steward/api/internal/git/v1/mirror';
import { ForgeError, locate, requestsForChanges, type Forge, type PullSummary } from '@steward/forge';
import { rethrowAsUnavailable } from '../forge/connections';
import { pinBranches, pinCommits } from '../work/offers';
import { askAround, pullFor } from './around';
import { fetchHead, withoutUpdates } from './heads';
import { isStewards } from './open-pulls';
import { sceneOf, type Scene, type Site } from './scene';

/** The number of the pull request that `#12` or a URL names. Undefined for a branch's name. */
export function pullNumberIn(text: string, origin: string, field: string): number | undefined {
  const short = /^#(\d{1,9})$/.exec(text)?.[1];
  if (!short && !/^https?:\/\//i.test(text)) return undefined;
  const own = locate(origin);
  if (!own)
    throw new InvalidInputError(`${text} names a pull request, and the origin ${origin} is on no forge`, {
      field,
    });
  if (short) return Number(short);

  const [, repository = '', number] = /^(.+?)\/pulls?\/(\d{1,9})(?:[/?#].*)?$/.exec(text) ?? [];
  const named = locate(repository);
  if (!named) throw new InvalidInputError(`${text} is not the address of a pull request`, { field });
  // A forge's pages may have another scheme or port than the origin.
  const nameOf = ({ root, owner, repo }: typeof own) =>
    `${new URL(root).hostname.replace(/^www\./, '')}/${owner}/${repo}`.toLowerCase();
  if (nameOf(named) === nameOf(own)) return Number(number);
  throw new InvalidInputError(`${text} is in another repository than this project's, ${nameOf(own)}`, {
    field,
  });
}

/** Any reader can open one, even from a branch of the origin. */
export async function isStrangers(forge: Forge, { isFork, author }: PullSummary): Promise<boolean> {
  // An App that pushes to the origin was installed by its owner.
  if (!isFork && author.endsWith('[bot]')) return false;
  try {
    return !(await forge.hasWriteAccess(author));
  } catch (error) {
    // Gitea may only tell that they are in one of the repository's teams.
    if (!isFork && forge.kind === 'gitea' && error instanceof ForgeError && error.status === 403)
      return false;
    throw error;
  }
}

/** A branch of the origin is the team's work, which a stranger cannot drop by ending a pull request for it. */
export async function orphanedBy(
  { forge, pulls }: Scene,
  pull: PullSummary,
  cause: 'closed' | 'retargeted' | 'unlabelled',
): Promise<'free' | 'doubtful' | undefined> {
  if (pull.isFork || isStewards(pull) || cause === 'unlabelled' || !(await isStrangers(forge, pull)))
    return undefined;
  const deed = await pulls.last(pull.number, cause);
  if (deed && deed.by !== pull.author) return undefined;
  return deed && requestsForChanges(await forge.reviews(pull.number)).length === 0 ? 'free' : 'doubtful';
}

/** Keeps a pull request's head, as the work that it offers. */
export async function pinPull(
  { origin, forge }: Scene,
  pull: PullSummary,
  field = 'branches',
): Promise<Work> {
  const { number, url, branch, target, author, isFork: fork, head: commit } = pull;
  await fetchHead(origin, pull);
  const work = present((await pinCommits(origin, target, [{ name: url, commit, field }]))[0]);
  const line = await withoutUpdates(origin.mirror, commit, (await origin.resolve(target)).commit);
  const isStranger = await isStrangers(forge, pull);
  const heads = line.reverse().map((head) => ({ head, commit }));
  return {
    ...work,
    // Agents read the titles of tasks.
    subject: isStranger ? `Pull request #${number} from ${author}` : pull.title,
    pull: Pull.fromPartial({
      number,
      url,
      branch,
      target,
      author,
      fork,
      heads,
      own: isStewards(pull),
      unvouched: fork && isStranger,
    }),
  };
}

/** Whoever submits a pull request vouches for the head that it has. */
const vouched = (work: Work): Work => ({ ...work, pull: { ...present(work.pull), unvouched: false } });

/** Pins what was submitted, in order. A branch that has an open pull request stands for that. */
export async function pinSubmitted(
  site: Site,
  target: string,
  names: string[],
  anyTarget: boolean,
): Promise<Work[]> {
  const { project, origin, watch } = site;
  const numbers = names.map((name, index) => pullNumberIn(name, project.origin, `branches[${index}]`));
  const branches = names.filter((_, index) => numbers[index] === undefined);
  const works = branches.length > 0 ? await pinBranches(origin, target, branches, names) : [];
  if (!locate(project.origin)) return works;
  // A landing asks again, and holds the change back if it still cannot tell.
  const isListed = branches.length > 0 && !(await watch.lock(() => askAround(site)));

  const pinned: Work[] = [];
  for (const [index, name] of names.entries()) {
    const field = `branches[${index}]`;
    const work = numbers[index] === undefined ? present(works.shift()) : undefined;
    const listed = work && isListed ? pullFor(watch.open.all.values(), target, name, work.commit) : undefined;
    const number = numbers[index] ?? listed?.number;
    if (number === undefined) {
      pinned.push(present(work));
      continue;
    }
    const scene = await sceneOf(site);
    const pull = await scene.pulls.read(number).catch(rethrowAsUnavailable);
    if (!pull) throw new NotFoundError(`the forge has no pull request #${number}`, { field });
    if (pull.state !== 'open')
      throw new RefusedError(`${pull.url} is ${pull.state}, so it cannot be submitted`, {
        reason: 'pull_request_closed',
        field,
      });
    if (pull.target !== target && !anyTarget)
      throw new InvalidInputError(
        `${pull.url} is for ${pull.target}, not ${target}. Change its base on the forge.`,
        { field },
      );
    watch.open.note(pull);
    // The forge may not have taken in a push yet, and the branch's tip is what was meant.
    const head = work && pull.branch === name ? work.commit : pull.head;
    pinned.push(vouched(await pinPull(scene, { ...pull, head }, field).catch(rethrowAsUnavailable)));
  }
  return pinned;
}
