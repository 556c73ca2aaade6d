import { InvalidInputError, NotFoundError, RefusedError, suggest, UnavailableError } from '@steward/api';
import { createMirror } from '../mirror/mirror';
import { readCloneSettings } from '../origin/clone-settings';
import { checkedOutBranches, defaultBranch, listOrigin } from '../origin/listing';
import { askLocal, explainIncomplete } from '../origin/local';
import { trackOrigin, type Origin } from '../origin/origin';
import { countUnpushed, type Source } from '../origin/source';
import { detectCommands } from './detect';
import { detectRegistries } from './registries';

export interface Choices {
  target: string;
  test: string;
  setup: string;
}

export interface Survey extends Choices {
  origin: Origin;
  targetCommit: string;
  /** The package registries that the repository names. */
  allowHost: string[];
  /** What was chosen and why, as sentences. */
  notes: string[];
}

/** Mirrors a source into `directory`, and chooses whatever was not given. */
export async function survey(
  directory: string,
  source: Source & { sshKey?: string },
  given: Partial<Choices> & { forgeGate?: boolean; sandbox?: boolean },
  signal?: AbortSignal,
): Promise<Survey> {
  const clone = await readCloneSettings(source.path, source.origin);
  const origin = await trackOrigin(await createMirror(directory), {
    url: source.origin,
    credentials: () => Promise.resolve({ ...source, clone }),
    signal,
  });
  const listing = await listOrigin(origin).catch(blameSource);
  const branches = [...listing.branches.keys()];
  if (branches.length === 0) {
    throw new InvalidInputError(
      `${source.origin} is empty. ${source.origin === source.path ? 'Make' : 'Push'} a first commit, and try again.`,
      { field: 'source' },
    );
  }
  const checkedOut = await checkedOutBranches(origin);
  const target = given.target ?? defaultBranch(origin, listing, checkedOut);
  if (!target) {
    throw new InvalidInputError(`the origin has no default branch. Give --target. ${suggest('', branches)}`, {
      field: 'target',
    });
  }
  const listed = listing.branches.get(target);
  if (!listed) {
    throw new NotFoundError(`the origin has no branch called "${target}". ${suggest(target, branches)}`, {
      field: 'target',
    });
  }
  if (listed.length > 40) {
    throw new InvalidInputError(
      `${source.origin} is a SHA-256 repository, and Steward works only with SHA-1 ones.`,
      { field: 'source' },
    );
  }
  await requireWayToTarget(source, target, checkedOut.get(target));
  const { commit } = await origin.resolve(target).catch(async (error: unknown) => {
    const cause = source.origin.startsWith('/') && (await explainIncomplete(source.origin));
    if (cause) throw new InvalidInputError(cause, { field: 'source' });
    blameSource(error);
  });

  const found = await detectCommands(origin.mirror, commit);
  const test = given.test ?? found.test?.command ?? '';
  if (!test && !given.forgeGate) {
    throw new RefusedError(`no test command was found on ${target}. Give the gate with --test "<command>".`, {
      reason: 'no_gate',
      field: 'test',
    });
  }
  const registries =
    given.sandbox === false ? undefined : await detectRegistries(origin.mirror, commit, source.origin);
  const unpushed = await countUnpushed(source, target, commit);
  const notes = [
    source.remote &&
      `Work lands on the remote ${source.remote} (${source.origin}), not in ${source.path ?? ''}. Pull to see it there.`,
    source.origin === source.path && `Work lands directly in ${source.origin}.`,
    clone &&
      `The origin is reached with the settings that ${clone.folder} has for it, as long as that is there.`,
    unpushed > 0 &&
      `Your ${target} has ${unpushed} unpushed ${unpushed === 1 ? 'commit' : 'commits'}, which workers and gates will not see until you push.`,
    given.target === undefined && `The target is ${target}, the default branch.`,
    given.test === undefined &&
      !given.forgeGate &&
      found.test &&
      `The gate is "${test}", from ${found.test.from}.`,
    given.setup === undefined &&
      (found.setup
        ? `The setup is "${found.setup.command}", from ${found.setup.from}.`
        : 'There is no setup, as nothing was found to install.'),
    ...(registries?.notes ?? []),
  ].filter((note) => typeof note === 'string');
  return {
    origin,
    target,
    targetCommit: commit,
    test,
    setup: given.setup ?? found.setup?.command ?? '',
    allowHost: registries?.allowHost ?? [],
    notes,
  };
}

async function requireWayToTarget(
  { origin, path, guess }: Source,
  target: string,
  checkout: string | undefined,
) {
  const own = guess && guess.branch !== target ? await guess.originOf(target) : origin;
  if (own !== origin) {
    throw new InvalidInputError(
      `in ${path ?? ''}, ${guess?.branch ?? ''} goes to ${origin}, whose default branch ${target} goes to ${own}. Give --target.`,
      { field: 'target' },
    );
  }
  // With `--separate-git-dir`, only the main worktree knows where it is.
  if (checkout === origin && (await askLocal(origin, ['rev-parse', '--is-inside-work-tree'])) !== 'true') {
    throw new InvalidInputError(
      `${target} is checked out in a folder that ${origin} does not name. Run "steward init" in that folder.`,
      { field: 'source' },
    );
  }
}

/** An origin that was never reached is more likely mistyped than unreachable, and the services are not at fault. */
function blameSource(error: unknown): never {
  if (!(error instanceof UnavailableError)) throw error;
  throw new InvalidInputError(error.message, { field: 'source', reason: error.reason });
}
