import { overlaps } from '@steward/paths';
import { digestOf, type MemoryRecord } from '../memory';
import { paced } from '../pace';
import { Likeness } from './likeness';
import { saysTheSame } from './wording';

export interface Repetitions {
  /** By id, the memory that it repeats. */
  originals: Map<string, string>;
  /** By id, a memory that it may repeat in other words. */
  suspects: Map<string, MemoryRecord>;
}

const SUSPECT = 0.25;
const SAME_TEXT_SCOPES = 20;

/** Of two that are alike the later is flagged, and it should not be the one that a person approved. */
export function approvedFirst(oldestFirst: MemoryRecord[]): MemoryRecord[] {
  return oldestFirst.toSorted((a, b) => Number(b.status === 'approved') - Number(a.status === 'approved'));
}

/** `records` go oldest first. The same lesson about unrelated files is no duplicate. */
export async function findDuplicates(records: MemoryRecord[]): Promise<Repetitions> {
  const likeness = await Likeness.of(approvedFirst(records));
  const found: Repetitions = { originals: new Map(), suspects: new Map() };
  const byText = new Map<string, MemoryRecord[]>();

  for await (const profile of paced(likeness.profiles)) {
    const { record } = profile;
    const near = (other: MemoryRecord) => overlaps(other.scopePath, record.scopePath);
    const digest = digestOf(record);
    const identical = byText.get(digest) ?? [];
    const alike = profile.alike
      .filter((other) => likeness.between(profile, other).score >= SUSPECT)
      .map((other) => other.record)
      .filter(near);
    const original = identical.find(near) ?? alike.find((other) => saysTheSame(record, other));
    if (original) {
      found.originals.set(record._id, found.originals.get(original._id) ?? original._id);
      continue;
    }
    byText.set(digest, [...identical, record].slice(-SAME_TEXT_SCOPES));
    if (alike[0]) found.suspects.set(record._id, alike[0]);
  }
  return found;
}
