import { expect, test } from '@jest/globals';
import type { QueueRecord } from '../records';
import { enter, states, type State } from '../tasks/life';
import type { Merge, Wait } from '../tasks/parts';
import { newTask, type TaskRecord } from '../tasks/task';
import { explain } from './explain';
import type { Facts } from './facts';

const COMMIT = 'a'.repeat(40);
const LATER = new Date('2030-01-02T03:04:05Z');
const session = { agent: 'w', tokenId: 's-1', bySession: true, leaseMs: 1, expiresAt: LATER };

function task(state: State, fields: Partial<TaskRecord> = {}, merge: Partial<Merge> = {}): TaskRecord {
  const made = newTask({
    cluster: 'c',
    projectId: 'p',
    title: 'Work',
    createdBy: 'me',
    _id: 't-1',
    commit: COMMIT,
  });
  if (!['open', 'in_progress'].includes(state))
    made.merge = { target: 'main', message: '', arrival: 1, commits: [] };
  if (state === 'in_progress') made.claim = session;
  enter(made, state);
  Object.assign(made.merge ?? {}, merge);
  return Object.assign(made, fields);
}

const staffed = { hasRunner: true, freeSlots: 1, reviewerNames: [], requests: [] };
const staff = (changes: object) => ({ staffing: { ...staffed, ...changes } }) as Partial<Facts>;
const short = (of: string, kind: string) =>
  staff({ [of]: { kind, detail: 'it is so', next: 'steward mend' } });
const beside = (...others: TaskRecord[]) => ({ tasks: new Map(others.map((it) => [it._id, it])) });
const other = (state: State, fields?: Partial<TaskRecord>) => task(state, { _id: 't-2', ...fields });

function queue({
  hold,
  wait,
  ...record
}: { hold?: object; wait?: Wait } & Partial<QueueRecord>): Partial<Facts> {
  const holds = hold ? [{ target: 'main', kind: '', detail: 'it is so', ...hold }] : [];
  const facts = { holds, waits: new Map([['t-1', wait]]), record: { waiting: {}, ...record } as QueueRecord };
  return { queues: new Map([['main', facts]]) };
}

const why = (asked: TaskRecord, facts: Partial<Facts> = {}) =>
  explain(asked, {
    paused: false,
    queuePaused: false,
    projectFlag: '',
    ...staff({}),
    tasks: new Map(),
    withheldBy: new Map(),
    filesHeld: new Map(),
    startable: new Set(['t-1']),
    queues: new Map(),
    runningGates: [],
    ...facts,
  });

const [open, pending] = [task('open'), task('pending')];
const review = queue({ wait: { detail: 'it waits for a review by r', on: 'review' } });
const asking = staff({ requests: [{ id: 'q-1', sessionId: 's-1', description: 'Fetch a page' }] });
const gate = { runningGates: [{ _id: 'g-1', taskIds: ['t-1'] }] };
const red = queue({ hold: { kind: 'red_target', gateId: 'g-0' } });
const offered = queue({
  landing: { viaPullRequest: true },
  proposal: { url: 'https://forge.test/1' },
} as object);
const approve = (id: string) => `queue approve ${id} --commit ${COMMIT.slice(0, 12)}`;

// prettier-ignore
test.each<[string, TaskRecord, Partial<Facts>, string, string]>([
  ['is ready, with a free worker', open, {}, 'starting', 'task ready'],
  ['is in an import', task('open', { staged: true }), {}, 'importing', 'task list'],
  ['is in a draft plan', task('open', { inDraftPlan: true, planId: 'pl-1', blockedBy: ['t-2'] }), {}, 'draft_plan', 'plan activate pl-1'],
  ['follows a task that needs approval', task('open', { blockedBy: ['t-2'] }), beside(other('awaiting_approval')), 'blocked', approve('t-2')],
  ['follows a cancelled task among others', task('open', { blockedBy: ['t-3', 't-2'] }), beside(other('cancelled')), 'blocked', 'task reopen t-2'],
  ['follows more tasks than were read', task('open', { blockedBy: ['t-9'] }), { paused: true }, 'blocked', 'task why t-9'],
  ['has a planned start', task('open', { notBefore: LATER }), {}, 'scheduled', 'task show t-1'],
  ['has just failed', task('open', { notBefore: LATER, backOffUntil: LATER }), {}, 'backing_off', 'task show t-1'],
  ['has a session that is stopping', task('open', { notBefore: LATER, stoppingSession: 's-1' }), {}, 'backing_off', 'task history t-1'],
  ['is in a paused project, among others', open, { ...short('workers', 'absent'), paused: true, projectFlag: ' --project a' }, 'paused', 'project resume --project a'],
  ['has no worker', open, short('workers', 'absent'), 'no_worker', 'mend'],
  ['has only stopped workers', open, short('workers', 'off'), 'no_worker', 'mend'],
  ['has only busy workers', open, short('workers', 'busy'), 'workers_busy', 'mend'],
  ['is behind others for the free workers', open, { startable: new Set(['t-2']) }, 'workers_busy', 'task ready'],
  ['is over budget', open, short('workers', 'budget'), 'budget', 'mend'],
  ['is at a usage limit', open, short('workers', 'usage_limit'), 'usage_limit', 'mend'],
  ['has workers that are not logged in', open, short('workers', 'account'), 'account_paused', 'mend'],
  ['has no runner', open, staff({ hasRunner: false }), 'no_runner', 'status'],
  ['has busy workers on a lost runner', open, staff({ hasRunner: false, workers: { kind: 'busy' } }), 'no_runner', 'status'],
  ['has files in use', open, { ...beside(other('in_progress')), filesHeld: new Map([['t-1', { by: 't-2', file: 'a' }]]) }, 'files_in_use', 'session logs s-1'],
  ['has files that are kept for another', open, { startable: new Set() }, 'files_in_use', 'task ready'],
  ['is ready while the registry is down', open, { staffing: undefined }, 'service_down', 'status'],
  ['is ready while Temporal is down', open, staff({ outage: 'a runner: no Temporal' }), 'service_down', 'status'],
  ['is in line while the git service is down', pending, staff({ outage: 'the git service' }), 'service_down', 'status'],
  ['has a gate that runs through an outage', task('testing'), { ...gate, ...staff({ outage: 'the git service' }) }, 'testing', 'queue log g-1'],
  ['is worked on, in a paused project', task('in_progress'), { paused: true, staffing: undefined }, 'working', 'session logs s-1'],
  ['is held by an outside agent', task('in_progress', { claim: { ...session, bySession: false } }), staff({ hasRunner: false }), 'working', 'task history t-1'],
  ['has lost its runner', task('in_progress'), staff({ hasRunner: false }), 'no_runner', 'status'],
  ['has a worker that asks', task('in_progress'), asking, 'permission_request', 'permission allow q-1'],
  ['is being reviewed', task('pending', { claim: { ...session, review: {} } }), review, 'in_review', 'session logs s-1'],
  ['is next for a review', pending, review, 'in_review', 'queue status'],
  ['has a busy reviewer', pending, { ...review, ...short('reviewers', 'busy') }, 'in_review', 'mend'],
  ['has a stopped reviewer', pending, { ...review, ...short('reviewers', 'off') }, 'no_reviewer', 'mend'],
  ['has a reviewer over budget', pending, { ...review, ...short('reviewers', 'budget') }, 'budget', 'mend'],
  ['needs a review in a paused project', pending, { ...review, paused: true }, 'paused', 'project resume'],
  ['needs none in a paused project', pending, { paused: true }, 'queued', 'queue status'],
  ['needs approval, in a paused queue', task('awaiting_approval'), { queuePaused: true }, 'awaiting_approval', approve('t-1')],
  ['is stacked on a change that needs approval', pending, { ...beside(other('awaiting_approval')), ...queue({ wait: { detail: 'it is stacked', base: 't-2' } }) }, 'stacked', approve('t-2')],
  ['is stacked on a replaced commit', pending, queue({ wait: { detail: 'it is stacked', on: 'rebase' } }), 'stacked', 'task checkout t-1'],
  ['has an issue that cannot be read', pending, queue({ wait: { detail: 'it waits for a reading', on: 'issue' } }), 'issue_unread', 'issue sync'],
  ['is in a paused queue', task('testing'), { ...gate, queuePaused: true }, 'paused', 'queue resume'],
  ['has no merge steward', pending, short('gates', 'absent'), 'no_merge_steward', 'mend'],
  ['is in a queue that fails', pending, queue({ hold: { kind: 'fault' } }), 'queue_fault', 'project check'],
  ['is being tested', task('testing'), gate, 'testing', 'queue log g-1'],
  ['is being tested as a repair', task('testing'), { ...gate, ...red }, 'testing', 'queue log g-1'],
  ['has a red target', pending, red, 'red_target', 'queue log g-0'],
  ['has a target that fails a check', task('failed', {}, { redTip: COMMIT }), queue({ hold: { kind: 'red_target' } }), 'red_target', 'queue status'],
  ['was refused by the origin', task('failed'), {}, 'push_rejected', 'queue resume'],
  ['is kept from a checkout with edits', pending, queue({ hold: { kind: 'local_edits' } }), 'local_edits', 'queue resume'],
  ['conflicts with one ahead', pending, queue({ waiting: { 't-1': 'conflicts_ahead' } }), 'queued', 'queue status'],
  ['is in a pull request', task('merging'), offered, 'pull_request', 'queue status'],
  ['is in a pull request, in a paused queue', task('merging'), { ...offered, queuePaused: true }, 'paused', 'queue resume'],
  ['is behind a pull request', pending, offered, 'pull_request', 'queue status'],
  ['is being pushed, in a paused queue', task('merging'), { queuePaused: true }, 'landing', 'queue status'],
  ['waits in the mirror', task('awaiting_push'), {}, 'awaiting_push', 'queue push'],
  ['has had its push asked for', task('awaiting_push', {}, { pushRequested: true }), {}, 'landing', 'queue status'],
  ['has a fix that has no worker', task('ejected', { fixId: 't-2' }), { ...beside(other('open')), ...short('workers', 'absent') }, 'fixing', 'mend'],
  ['has a fix that waits for approval', task('ejected', { fixId: 't-2' }), beside(other('awaiting_approval')), 'awaiting_approval', approve('t-2')],
  ['has a fix that waits in the mirror', task('ejected', { fixId: 't-2' }), beside(other('awaiting_push')), 'awaiting_push', 'queue push'],
  ['is deferred', task('deferred'), {}, 'deferred', 'task reopen t-1'],
  ['is deferred with withheld work', task('deferred'), { ...beside(other('cancelled')), withheldBy: new Map([['t-1', 't-2']]) }, 'deferred', 'task reopen t-2'],
  ['is a deferred fix', task('deferred', { fixes: 't-2' }), beside(other('deferred', { fixId: 't-1' })), 'deferred', 'task reopen t-1'],
  ['is a fix that is no longer wanted', task('cancelled', { fixes: 't-2' }), beside(other('pending')), 'closed', 'task why t-2'],
  ['was refused hosts', task('deferred', { awaitedHosts: ['a.test:443', '[::2]:80', '$(b)'] }), {}, 'host_refused', "project set --allow-host a.test:443 --allow-host '[::2]:80' --allow-host '$(b)'"],
  ['has a fix that was refused a host', task('deferred', { fixId: 't-2' }), beside(other('deferred', { awaitedHosts: ['a.test'] })), 'host_refused', 'project set --allow-host a.test'],
  ['has landed', task('merged'), {}, 'closed', 'task history t-1'],
])('a task that %s', (_, asked, facts, reason, next) => {
  expect(why(asked, facts)).toMatchObject({ reason, next: `steward ${next}` });
});

test.each(states)('the state %s has a sentence, even with the registry down', (state) => {
  const { message, next } = why(task(state, { deferredReason: 'later', mergeCommit: COMMIT }), {
    staffing: undefined,
  });
  expect(message).toMatch(/^It (?!.*undefined).*\w\.$/);
  expect(next).toMatch(/^steward (?!.*undefined)/);
});

test('an answer follows the tasks that it waits for, and ends even if they go round', () => {
  const fix = task('open', { _id: 't-3' });
  const broken = task('ejected', { _id: 't-2', fixId: 't-3' }, { status: 'test_failed' });
  expect(why(task('open', { blockedBy: ['t-2'] }), { ...beside(broken, fix), paused: true }).message).toBe(
    'It comes after t-2, which failed its tests, and waits for its fix t-3, which waits for a worker, and dispatch is paused.',
  );

  const round = queue({ wait: { detail: 'it is stacked on t-1', base: 't-1' } });
  expect(why(pending, { ...beside(pending), ...round })).toMatchObject({ reason: 'stacked' });
});
