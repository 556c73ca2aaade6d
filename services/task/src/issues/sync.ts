// One look at a project's tracker: what has changed there goes to the tasks, and how they stand goes back.
import type { Filter } from 'mongodb';
import { act, owes } from './act';
import { affordable, byRank, HOUR_MS } from './allowance';
import { correspond, findDirector, type Director } from './director';
import { readWork } from './load';
import { settledOf } from './observe';
import { poll, read, readMost, type Look } from './poll';
import type { IssueRecord } from './record';
import { writeOf, written, type Write } from './report';
import { saveIssue } from './save';
import { unreadIssues } from './unread';
import type { Work } from './work';

/** Allows for a transaction that commits after the time that it notes, and for replicas' clocks. */
const OVERLAP_MS = 90_000;
const RETRY_MS = 5 * 60_000;
/** So that a long intake does not keep a cancellation waiting. */
const MOST_WRITES = 100;

interface Wanted {
  record: IssueRecord;
  write: Write;
}

export async function sync(look: Look, isThorough: boolean): Promise<void> {
  const { store, intake } = look;
  const { projectId } = intake;
  const find = (filter: Filter<IssueRecord>) =>
    store.issues.find({ projectId, ...filter }, { sort: { number: 1 } }).toArray();

  const { isMetered } = await poll(look, isThorough);
  const awaited = { number: { $in: await unreadIssues(store, projectId) } };
  const fault = await readMost(look, await find({ $or: [{ stale: true }, awaited] }));
  const wanted = await reconcile(look, await find({ $or: [{ due: true }, ...(await moved(look))] }));

  const ready = wanted.filter(({ record: { retryAt } }) => isThorough || !retryAt || retryAt < new Date());
  const chosen =
    isMetered && ready.length > 0
      ? affordable(ready, await spentWith(look), Date.now())
      : byRank(ready).slice(0, MOST_WRITES);
  // A forge follows a transferred issue to its new repository, so one is read once more before it is closed.
  const closing = chosen.filter(({ write }) => write.isOpen !== undefined);
  await read(
    look,
    closing.map(({ record }) => record),
  );
  const confirmed = await reconcile(
    look,
    await find({ _id: { $in: closing.map(({ record }) => record._id) } }),
  );
  for (const it of [...confirmed, ...chosen.filter((it) => !closing.includes(it))])
    await send(look, it, isMetered);
  if (fault) throw fault;
}

/** The requests of every project that shares this one's token. */
async function spentWith({ store, intake: { _id, spender, spent = [] } }: Look): Promise<number[]> {
  const others = await store.intakes
    .find({ spender, _id: { $ne: _id } }, { projection: { spent: 1 } })
    .toArray();
  return [...spent, ...others.flatMap((it) => it.spent ?? [])];
}

/** Filters for the issues whose tasks have changed since the last look. */
async function moved({ store, intake: { projectId, begunAt } }: Look): Promise<Filter<IssueRecord>[]> {
  const updatedAt = { $gte: new Date((begunAt?.getTime() ?? OVERLAP_MS) - OVERLAP_MS) };
  const numbers = await store.tasks.distinct('issue.number', {
    projectId,
    issue: { $exists: true },
    updatedAt,
  });
  return [{ number: { $in: numbers as number[] } }];
}

/** Gives the work what it is owed, and returns what the issues are. */
export async function reconcile(look: Look, records: IssueRecord[]): Promise<Wanted[]> {
  const { store, peers, project } = look;
  let finding: Promise<Director | undefined> | undefined;
  const director = () => (finding ??= findDirector(peers, project.id));

  const workBefore = await readWork(store, records);
  const served: IssueRecord[] = [];
  for (let record of records) {
    const work = workBefore(record);
    if (owes(record, work) && !(await isClosedByMerge(look, record, work)))
      record = await act(store, record, project.issuesAs === 'goals' && (await director()) !== undefined);
    if (record.mail ?? record.awaited) {
      const next = await correspond(peers, record, await director());
      if (JSON.stringify(next) !== JSON.stringify(record)) record = await saveIssue(store, next);
    }
    served.push(record);
  }

  const workOf = await readWork(store, served);
  const wanted: Wanted[] = [];
  for (let record of served) {
    const work = workOf(record);
    const write = writeOf(record, work);
    const due = (write ?? record.mail ?? record.awaited ?? owes(record, work)) ? true : undefined;
    const settled = settledOf(record, work);
    if (due !== record.due || settled !== record.settled)
      record = await saveIssue(store, { ...record, due, settled });
    if (write) wanted.push({ record, write });
  }
  return wanted;
}

/** When a person merges a commit that says "Fixes #12", the issue may be seen to close before the merge is seen. */
async function isClosedByMerge({ peers, call }: Look, record: IssueRecord, work: Work | undefined) {
  const { projectId, order, withdrawal } = record;
  const [, number] = /\/(\d+)$/.exec(work?.pullRequestUrl ?? '') ?? [];
  if (order !== 'stop' || withdrawal !== 'closed' || !number) return false;
  return (await peers.tracker.checkMerged({ projectId, number: Number(number) }, call)).isMerged;
}

async function send(look: Look, { record, write }: Wanted, isMetered: boolean) {
  const { store, peers, intake, call } = look;
  const { projectId, number } = record;
  if (isMetered) {
    const now = Date.now();
    intake.spent = [
      ...(intake.spent ?? []).filter((at) => at > now - HOUR_MS),
      ...Array<number>(write.cost).fill(now),
    ];
  }
  const noted = write.isOpen ? await saveIssue(store, { ...record, reopening: true }) : record;
  const { refusal } = await peers.tracker.reportOnIssue({ projectId, number, ...write }, call);
  if (refusal)
    await warn(
      look,
      `Steward could not write to issue ${number}: ${refusal}`,
      `write/${new Date().toDateString()}`,
    );
  await saveIssue(
    store,
    refusal
      ? {
          ...noted,
          reopening: undefined,
          stale: true,
          problem: refusal,
          retryAt: new Date(Date.now() + RETRY_MS),
        }
      : {
          ...written(noted, write),
          retryAt: undefined,
          problem: record.retryAt ? undefined : record.problem,
        },
  );
}

/** Tells the inbox, once for each `key`. */
export async function warn({ peers, project }: Look, problem: string, key: string): Promise<void> {
  await peers.messages.sendMessage({
    project: project.id,
    channel: 'inbox',
    kind: 'escalation',
    sender: 'steward',
    content: `${problem}\n\nSee \`steward issue list\`.`,
    requestId: `issues/${key}`,
  });
}
