// Finds the issues that have changed, and reads them.
import { UnavailableError } from '@steward/api';
import type { Project } from '@steward/api/git/v1/project';
import type { IssueHeading, TrackedIssue } from '@steward/api/internal/git/v1/tracker';
import type { Peers } from '@steward/service';
import type { AnyBulkWriteOperation } from 'mongodb';
import type { Store } from '../store';
import { act } from './act';
import { readWork } from './load';
import { observe, sameLabel } from './observe';
import type { IntakeRecord, IssueRecord } from './record';
import { saveIssue } from './save';
import { rejoin } from './unread';

/** One look at one project's tracker. */
export interface Look {
  store: Store;
  peers: Peers;
  project: Project;
  label: string;
  intake: IntakeRecord;
  call: { signal: AbortSignal; timeoutMs: number };
}

/** A change may show in a list a little after a later one does. */
const OVERLAP_MS = 60_000;
/** Only a whole list shows that an issue was deleted or transferred, or that a label was. */
const SWEEP_MS = 15 * 60_000;
/** After so long, reading what is open costs less than reading what has changed. */
const LONGEST_GAP_MS = 24 * 3600_000;
/** A second change within the same second would not move an issue's time. A label's event may come later still. */
const [SETTLING_MS, EVENT_LAG_MS] = [2000, 90_000];
const BATCH = 20;
const MOST_FAULTS = 3;

const idOf = (projectId: string, number: number) => `${projectId}/${number}`;

/** Marks the records that are out of date. `intake` is brought up to date too, and left for the caller to store. */
export async function poll({ store, peers, project, label, intake, call }: Look, isThorough: boolean) {
  const { cluster, projectId } = intake;
  const source = JSON.stringify([project.origin, label]);
  const now = Date.now();
  const isNew = intake.source !== source || now - (intake.sweptAt?.getTime() ?? 0) > LONGEST_GAP_MS;
  const sweeps = isNew || isThorough || now - (intake.sweptAt?.getTime() ?? 0) > SWEEP_MS;
  const granted = { projectId, label: { $exists: true } };
  const labels = sweeps ? [...new Set([label, ...(await store.issues.distinct('label', granted))])] : [];
  const cursor = isNew ? undefined : intake.cursor;
  const since = cursor && new Date(cursor.getTime() - OVERLAP_MS);
  const found = await peers.tracker.pollIssues(
    { projectId, since, labels: labels.flatMap((it) => it ?? []) },
    call,
  );

  if (isNew) {
    // What was seen without one label says nothing of the time at which another was put on.
    const inc = { $inc: { version: 1 } };
    if (intake.source !== source)
      await store.issues.updateMany(
        { projectId, label: { $exists: false } },
        { $unset: { seen: '' }, ...inc },
      );
    await store.issues.updateMany({ projectId, isOpen: true }, { $set: { stale: true }, ...inc });
  }
  const headings = new Map([...found.labelled, ...found.changed].map((it) => [it.number, it]));
  const asked = { projectId, $or: [{ label: { $exists: true } }, { refusal: { $exists: true } }] };
  const records = await store.issues
    .find({
      $or: [
        { _id: { $in: [...headings.keys()].map((it) => idOf(projectId, it)) } },
        ...(sweeps ? [asked] : []),
      ],
    })
    .project<IssueRecord>({ number: 1, readAt: 1, label: 1, refusal: 1, seen: 1 })
    .toArray();
  const byNumber = new Map(records.map((it) => [it.number, it]));
  const writes: AnyBulkWriteOperation<IssueRecord>[] = [];
  for (const number of new Set([...headings.keys(), ...byNumber.keys()])) {
    const $set = noticed(headings.get(number), byNumber.get(number), label);
    const update = { $set, $setOnInsert: { cluster, projectId, number }, $inc: { version: 1 } };
    if ($set) writes.push({ updateOne: { filter: { _id: idOf(projectId, number) }, update, upsert: true } });
  }
  if (writes.length > 0) await store.issues.bulkWrite(writes);

  const latest = Math.max(found.latest?.getTime() ?? 0, cursor?.getTime() ?? OVERLAP_MS);
  Object.assign(intake, {
    source,
    spender: found.spender,
    cursor: new Date(latest),
    ...(sweeps && { sweptAt: new Date(now) }),
  });
  return { isMetered: found.isMetered };
}

/** What to note of an issue that a list has, or that it should have had. */
export function noticed(
  heading: IssueHeading | undefined,
  record: Pick<IssueRecord, 'readAt' | 'label' | 'refusal' | 'seen'> | undefined,
  label: string,
): Pick<IssueRecord, 'stale' | 'seen'> | undefined {
  if (!heading) return { stale: true };
  const { isOpen, labels, updatedAt = new Date(), digest } = heading;
  const isAsking = isOpen && labels.some((it) => sameLabel(it, label) || sameLabel(it, record?.label));
  if (record?.readAt) {
    const wasAsking = (record.label ?? record.refusal) !== undefined;
    return updatedAt > record.readAt || wasAsking !== isAsking ? { stale: true } : undefined;
  }
  if (isAsking) return { stale: true };
  // It is the text that somebody would put the label on.
  const isUnlabelled = !labels.some((it) => sameLabel(it, label));
  return digest && isUnlabelled && digest !== record?.seen?.digest ? { seen: { digest } } : undefined;
}

/** As `read`, but a few issues that cannot be read hold up no other. Returns the fault of the last such. */
export async function readMost(look: Look, records: IssueRecord[]): Promise<UnavailableError | undefined> {
  const faults: UnavailableError[] = [];
  async function attempt(batch: IssueRecord[]): Promise<void> {
    try {
      await read(look, batch);
    } catch (error) {
      if (!(error instanceof UnavailableError) || faults.length === MOST_FAULTS) throw error;
      if (batch.length === 1) faults.push(error);
      else for (const record of batch) await attempt([record]);
    }
  }
  for (let at = 0; at < records.length; at += BATCH) await attempt(records.slice(at, at + BATCH));
  return faults.at(-1);
}

/** Reads these issues, and notes what is to be done about each. */
export async function read(look: Look, records: IssueRecord[]): Promise<void> {
  const { store, peers, label, intake, call } = look;
  for (let at = 0; at < records.length; at += BATCH) {
    const batch = records.slice(at, at + BATCH);
    const begun = Date.now();
    const numbers = batch.map(({ number }) => number);
    const { issues } = await peers.tracker.readIssues({ projectId: intake.projectId, numbers }, call);
    const workOf = await readWork(store, batch);
    for (const record of batch) {
      const issue = issues.find(({ number }) => number === record.number);
      // In a repository that has moved, the number may be another issue's.
      const isOther = record.createdAt && issue && +record.createdAt !== issue.created?.at?.getTime();
      const known = isOther ? await forget(look, record) : record;
      const next = observe(known, issue, label, isOther ? undefined : workOf(record));
      const stale = issue && !hasSettled(issue, next, label, begun) ? true : undefined;
      await saveIssue(store, { ...next, readAt: issue?.updatedAt ?? record.readAt, stale, due: true });
    }
    await rejoin(store, intake, numbers);
  }
}

function hasSettled(
  { updatedAt, isOpen, labels }: TrackedIssue,
  record: IssueRecord,
  label: string,
  readAt: number,
) {
  const lacksEvent = isOpen && !record.label && labels.some((it) => sameLabel(it, label));
  return Math.abs(readAt - (updatedAt?.getTime() ?? 0)) > (lacksEvent ? EVENT_LAG_MS : SETTLING_MS);
}

async function forget({ store, label }: Look, record: IssueRecord): Promise<IssueRecord> {
  const { _id, cluster, projectId, number, version } = await act(
    store,
    observe(record, undefined, label, undefined),
    false,
  );
  return { _id, cluster, projectId, number, version };
}
