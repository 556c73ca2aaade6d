import { isDeepStrictEqual } from 'node:util';
import { present } from '@steward/api';
import type { ApprovalReason, Change, Link } from '@steward/api/internal/git/v1/mirror';
import type { GateSettings } from '@steward/gate-guard';
import { LRUCache } from 'lru-cache';
import picomatch from 'picomatch';
import type { Mirror } from '../mirror/mirror';
import { createMutex } from '../mirror/mutex';
import { scannersOf, type Scanner } from '../scan/scanner';
import { stackWithoutSecrets } from '../scan/screen';
import { attributesOf, isAttributesFile } from './attributes';
import { readCommits } from './commits';
import { nameOf, touchesFile } from './diffs';
import type { Style } from './drafts';
import { gateGuard } from './gate-guard';
import { lockfilesVersion } from './package-files';
import type { Step, Top } from './stack';
import { mergeAlone, type Trial } from './trial';

export interface ChainSettings extends Style {
  protect: string[];
  /** Unset when the gate is not guarded. */
  gate?: GateSettings;
}

export type BuildChain = (settings: ChainSettings, base: string, changes: Change[]) => Promise<Link[]>;

interface Built extends Omit<Step, 'edits'> {
  change: Change;
  approvalReasons: ApprovalReason[];
}

const REMEMBERED = 20_000;
// Far less than the age at which the mirror drops a commit that no ref holds.
const FORGET_AFTER_MS = 24 * 3600_000;
const LISTED_REASONS = 200;
const LISTED_CONFLICTS = 200;

/**
 * A link depends only on the settings, the commit below it and its change, and is remembered by
 * those. So a longer lineup, or what remains of one after a landing, builds only what is new.
 */
export function chainBuilder(mirror: Mirror, scanners = scannersOf(mirror)): BuildChain {
  const lock = createMutex();
  const guard = gateGuard(mirror);
  const links = new LRUCache<string, Built>({ max: REMEMBERED });
  const alone = new LRUCache<string, Trial>({ max: REMEMBERED });
  const bases = new LRUCache<string, Top>({ max: 100 });
  let remembered = { settings: '', until: 0 };
  let scanner: Scanner;
  const keyOf = (below: Top, { taskId }: Change) => below.commit + taskId;

  async function readBase(commit: string): Promise<Top> {
    let base = bases.get(commit);
    if (!base) {
      const { tree, time } = present((await readCommits(mirror, [commit], ['--no-walk'])).get(commit));
      bases.set(commit, (base = { commit, tree, time }));
    }
    return base;
  }

  async function build(settings: ChainSettings, base: Top, changes: Change[]): Promise<Built[]> {
    const chain: Built[] = [];
    const top = () => chain.at(-1)?.top ?? base;
    for (const change of changes) {
      const link = links.get(keyOf(top(), change));
      if (!link || !isSame(link.change, change)) break;
      chain.push(link);
    }
    const rest = changes.slice(chain.length);
    if (rest.length === 0) return chain;

    const isProtected = matcherOf(settings.protect);
    const steps = await stackWithoutSecrets(scanner, settings, top(), rest);
    const differences = steps.map(({ top: { tree }, edits }, index) => ({
      from: (steps[index - 1]?.top ?? top()).tree,
      to: tree,
      edits,
    }));
    const weakenings = settings.gate ? await guard(settings.gate, differences) : [];
    for (const [index, { edits, ...step }] of steps.entries()) {
      const change = present(rest[index]);
      // A change that took a filter off a path could then land in the clear what should be encrypted.
      const isFiltering = (await attributesOf(mirror, top().tree)).filters.some((name) => name !== 'lfs');
      const guarded = edits.filter(
        (edit) => touchesFile(edit) && (isProtected(nameOf(edit)) || (isFiltering && isAttributesFile(edit))),
      );
      const link = {
        ...step,
        change,
        conflicts: step.conflicts.slice(0, LISTED_CONFLICTS),
        approvalReasons: [
          ...guarded.map((edit) => ({ code: 'protected_path', path: nameOf(edit) })),
          ...(weakenings[index] ?? []),
        ].slice(0, LISTED_REASONS),
      };
      links.set(keyOf(top(), change), link);
      chain.push(link);
    }
    return chain;
  }

  async function describe(settings: ChainSettings, base: Top, chain: Built[]): Promise<Link[]> {
    const isAboveOthers = ({ outcome, top }: Built) => outcome !== 'built' && top.commit !== base.commit;
    const above = chain.filter(isAboveOthers);
    // A trial merge knows nothing of filters and secrets.
    const builtAlone = new Map<Built, Trial>();
    for (const link of above.filter(({ isFiltered }) => isFiltered))
      builtAlone.set(link, present((await build(settings, base, [link.change]))[0]));
    const untried = above.flatMap(({ change: { commit }, isFiltered }) =>
      isFiltered || alone.get(base.commit + commit) ? [] : commit,
    );
    for (const [index, trial] of (await mergeAlone(mirror, base, untried)).entries()) {
      alone.set(base.commit + present(untried[index]), trial);
    }
    return chain.map((link) => {
      const trial = isAboveOthers(link)
        ? (builtAlone.get(link) ?? alone.get(base.commit + link.change.commit))
        : link;
      const onTarget = link.outcome !== 'built' && trial?.outcome === link.outcome;
      return {
        taskId: link.change.taskId,
        outcome: link.outcome,
        commit: link.top.commit,
        tree: link.top.tree,
        onTarget,
        // What becomes of it must not depend on the files in which it also conflicts with changes ahead.
        conflictFiles: onTarget ? trial.conflicts.slice(0, LISTED_CONFLICTS) : link.conflicts,
        approvalReasons: link.approvalReasons,
        refusal: link.refusal,
        secrets: link.secrets ?? [],
      };
    });
  }

  return (settings, commit, changes) =>
    lock(async () => {
      scanner = await scanners();
      const asked = JSON.stringify([settings, scanner.version, lockfilesVersion(mirror)]);
      if (remembered.settings !== asked || remembered.until < Date.now()) {
        links.clear();
        alone.clear();
        remembered = { settings: asked, until: Date.now() + FORGET_AFTER_MS };
      }
      const base = await readBase(commit);
      return describe(settings, base, await build(settings, base, changes));
    });
}

function isSame(a: Change, b: Change): boolean {
  return (
    [
      'commit',
      'timeMs',
      'rebuilds',
      'message',
      'commitMessage',
      'branch',
      'isFix',
      'inert',
      'approvedSecrets',
      'strategy',
      'mergeParent',
    ] as const
  ).every((key) => isDeepStrictEqual(a[key], b[key]));
}

/** A glob also covers whatever is inside a folder that it matches. */
function matcherOf(globs: string[]): (path: string) => boolean {
  // With the `s` flag, a newline in a file's name does not stop a `**`.
  const patterns = globs.map((glob) => picomatch.makeRe(glob, { dot: true, nonegate: true, flags: 's' }));
  const matches = (path: string) => globs.includes(path) || patterns.some((pattern) => pattern.test(path));
  return (path) => {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (matches(path.slice(0, end))) return true;
    }
    return false;
  };
}
