import type { Admission } from '@steward/api/internal/task/v1/pull';
import type { Check, PullDetails, Rules } from '@steward/forge';
import { LRUCache } from 'lru-cache';
import { createMutex } from '../mirror/mutex';
import type { ProjectRecord } from '../projects/project';
import { openPulls } from './open-pulls';

/** The last look at a change's pull request. */
export interface Look {
  /** Stands for all that would be a reason to look again at once. */
  key: string;
  since: number;
  at: number;
  dueAt: number;
  admission?: Admission;
}

export type Watch = ReturnType<typeof newWatch>;

const RULES_MS = 30_000;
const HIDDEN_RULES_MS = 60_000;
const REFUSAL_MS = 600_000;

export function pullWatches(): (project: ProjectRecord) => Watch {
  const watches = new LRUCache<string, Watch>({ max: 10_000, memoMethod: newWatch });
  return ({ _id, origin }) => watches.memo(`${_id} ${origin}`);
}

/** What is remembered of a project's pull requests. It only spares requests, so a restart loses nothing. */
function newWatch() {
  return {
    /** Held for each step, so that the sweep and a landing do not act on one pull request at once. */
    lock: createMutex(),
    /** Advanced by each step of a landing, which outdates the list of changes that a sweep is working through. */
    landings: 0,
    /** It has answered as a forge. */
    isForge: false,
    /** The last reading of the list went through. */
    isListed: false,
    open: openPulls(),
    changedAt: Date.now(),
    listedAt: 0,
    rules: new LRUCache<string, { rules: Rules; takesMerges: boolean }>({ max: 100, ttl: RULES_MS }),
    /** By target, stands for its rules as they were last read. */
    ruleMarks: new LRUCache<string, string>({ max: 100 }),
    /** By target. */
    hiddenApprovals: new LRUCache<string, number>({ max: 100, ttl: HIDDEN_RULES_MS }),
    /** By number: the commits on which a request for changes stands, as they were read `at` a time. */
    blocked: new LRUCache<number, { updatedAt: number; at: number; commits: string[] }>({ max: 20_000 }),
    /** By commit. Empty for one that has no patch, or that the origin does not serve. */
    patchIds: new LRUCache<string, string>({ max: 20_000 }),
    /** By head, the checks of one that has passed those required, and waits for what the list will show. */
    passed: new LRUCache<string, Check[]>({ max: 20_000 }),
    /** These three by root task. `evidence` stands for its head, its reviews and its checks. */
    looks: new LRUCache<string, Look>({ max: 20_000 }),
    views: new LRUCache<string, { evidence: string; view: PullDetails['view'] }>({ max: 20_000 }),
    refusals: new LRUCache<string, { evidence: string; waitsFor: string }>({ max: 20_000, ttl: REFUSAL_MS }),
    /** By number: each as it was when it was last thought over for its label. */
    considered: new LRUCache<number, { head: string; updatedAt: number; wasLabelled: boolean; twice?: true }>(
      {
        max: 20_000,
      },
    ),
    /** Since when a landing has waited for the forge, by base, head and cause. */
    waits: new LRUCache<string, number>({ max: 100 }),
    /** The heads that the forge has lately been asked to update. */
    updating: new LRUCache<string, true>({ max: 1000, ttl: 60_000 }),
    /** The heads that a pushed merge commit would not hold. */
    unpushable: new LRUCache<string, true>({ max: 1000 }),
  };
}
