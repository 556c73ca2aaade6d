import { NotFoundError, suggest, UnavailableError } from '@steward/api';
import { fetchIntoPackedRefs, GitError, type GitResult } from '@steward/git';
import { coalesce } from '@steward/service';
import type { Bare } from '../mirror/bare';
import type { Mirror } from '../mirror/mirror';
import { createMutex } from '../mirror/mutex';
import { copyRefs, HEADS, ORIGIN, readRefs, type Tip } from '../mirror/refs';
import { scannersOf, type Scanners, type Secrets } from '../scan/scanner';
import { showOriginBranches } from '../work/branches';
import { explainFailure, reach, type Access } from './access';

/** What the mirror knows of its origin. */
export interface Origin {
  mirror: Mirror;
  /** Changes when the repository has moved. */
  url: string;
  /** Runs a command that names `url`. Throws `UnavailableError` unless its exit code is accepted. */
  run(args: string[], accept?: number[]): Promise<GitResult>;
  /** As `run`, in another bare repository. */
  runIn(directory: string, args: string[], options: Parameters<typeof reach>[3]): Promise<GitResult>;
  /** The branches as of the last fetch or landing. */
  tips(): ReadonlyMap<string, Tip>;
  /** Resolves after a fetch that began after the call. */
  fetch(): Promise<void>;
  /** A branch's tip, after a fetch if the branch is not known. */
  resolve(branch: string): Promise<Tip>;
  /** Runs `work` while no fetch does, so that an older view of the origin cannot replace its own. */
  exclusively<T>(work: (held: HeldOrigin) => Promise<T>): Promise<T>;
  /** What looks for the secrets that must not reach it. */
  scanner: Scanners;
  /** Brings the branches that a clone sees up to date, with `head` as the default. */
  show(head: string): Promise<void>;
}

export interface HeldOrigin {
  fetch(): Promise<void>;
  record(branch: string, tip: Tip): Promise<void>;
}

export interface OriginOptions {
  url: string;
  credentials(url: string): Promise<Omit<Access, 'url'>>;
  secrets?: (tips: ReadonlyMap<string, Tip>) => Promise<Secrets>;
  /** Told of the branches after each fetch and landing, in order. */
  onTips?(tips: ReadonlyMap<string, Tip>): Promise<void>;
  signal?: AbortSignal;
}

const FIRST_FETCH_MS = 3600_000;
export const FETCH = [
  ...['fetch', '--verbose', '--prune', '--no-tags', '--update-shallow'],
  ...['--no-write-fetch-head', '--no-recurse-submodules', '--no-show-forced-updates'],
];
const COPIES = { 'refs/heads/': ORIGIN, 'refs/tags/': 'refs/tags/' };

function unreachable(url: string, error: unknown): never {
  if (!(error instanceof GitError)) throw error;
  throw new UnavailableError(explainFailure(url, error.detail), { reason: 'origin_unreachable' });
}

/** As `Origin.run`, for an address that is not the mirror's origin yet. */
export function reachOrigin(mirror: Mirror, access: Access, args: string[]): Promise<GitResult> {
  return mirror.guard
    .run(() => reach(mirror, access, args))
    .catch((error: unknown) => unreachable(access.url, error));
}

export async function trackOrigin(mirror: Mirror, options: OriginOptions): Promise<Origin> {
  const { signal, secrets } = options;
  const lock = createMutex();
  let tips: ReadonlyMap<string, Tip> = new Map();
  const showLock = createMutex();
  let shown: { tips: typeof tips; head: string; repairs: number } | undefined;

  async function runIn(
    { directory }: Pick<Bare, 'directory'>,
    args: string[],
    more: Parameters<typeof reach>[3],
  ) {
    const { url } = origin;
    const access = { url, ...(await options.credentials(url)) };
    return reach({ directory, scratch: mirror.scratch }, access, args, { signal, ...more });
  }

  const blameOrigin = (error: unknown) => unreachable(origin.url, error);

  const fetchPacked = (into: Bare, more: Parameters<typeof reach>[3]) =>
    fetchIntoPackedRefs(into.directory, {
      url: origin.url,
      prefixes: COPIES,
      fetch: FETCH,
      run: (args, input) => runIn(into, args, { ...more, input }),
    });

  async function adopt(next: typeof tips): Promise<void> {
    const same =
      next.size === tips.size && [...next].every(([name, tip]) => tips.get(name)?.commit === tip.commit);
    if (!same) tips = next;
    await options.onTips?.(tips);
  }

  const held: HeldOrigin = {
    async fetch() {
      const limit = tips.size === 0 ? { timeoutMs: FIRST_FETCH_MS } : {};
      const refspecs = Object.entries(COPIES).map(([from, to]) => `+${from}*:${to}*`);
      await mirror.guard
        .run(() =>
          mirror.ignoresCase
            ? fetchPacked(mirror, limit).then(() => undefined)
            : runIn(mirror, [...FETCH, origin.url, ...refspecs], limit),
        )
        .catch(blameOrigin);
      await adopt(await readRefs(mirror, ORIGIN));
    },
    async record(branch, tip) {
      await copyRefs(mirror, [[ORIGIN + branch, tip.commit]]);
      await adopt(new Map(tips).set(branch, tip));
    },
  };
  const fetch = coalesce(() => lock(() => held.fetch()));

  const origin: Origin = {
    mirror,
    url: options.url,
    run: (args, accept) => mirror.guard.run(() => runIn(mirror, args, { accept })).catch(blameOrigin),
    runIn: (directory, args, more) => runIn({ directory }, args, more).catch(blameOrigin),
    fetch,
    tips: () => tips,
    scanner: scannersOf(mirror, secrets && (() => secrets(tips))),
    exclusively: (work) => lock(() => work(held)),
    show: (head) =>
      showLock(async () => {
        const showing = { tips, head, repairs: mirror.guard.repairs() };
        if (shown?.repairs !== showing.repairs) shown = undefined;
        if (shown?.tips !== tips) await showOriginBranches(mirror, tips);
        if (shown?.head !== head) await mirror.git(['symbolic-ref', 'HEAD', HEADS + head]);
        shown = showing;
      }),
    async resolve(branch) {
      if (!tips.has(branch)) await fetch();
      const tip = tips.get(branch);
      if (tip) return tip;
      throw new NotFoundError(
        `the origin has no branch called "${branch}". ${suggest(branch, [...tips.keys()])}`,
        {
          field: 'target',
        },
      );
    },
  };

  mirror.guard.download = async (into) => {
    await fetchPacked(into, { timeoutMs: FIRST_FETCH_MS, config: { 'fetch.unpackLimit': '1' } }).catch(
      blameOrigin,
    );
  };
  // A loose copy, such as a restored backup has, would hide the packed one.
  if (mirror.ignoresCase) await mirror.git(['pack-refs', '--all']);
  tips = await readRefs(mirror, ORIGIN);
  return origin;
}
