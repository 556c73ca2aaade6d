import type { FailedTest, FlakyTest, Gate, PullRequest, Queue, Why } from '@steward/sdk';
import { paintState } from '../output/colour';
import { fields, lines, paragraphs, section, table } from '../output/layout';
import { count, oneLine, shortCommit } from '../output/text';
import { duration, timestamp } from '../output/time';
import { whyLine } from '../tasks/why';

const MOST_IDS = 4;

/** Why the queue is standing still. */
function obstaclesIn({ paused, holds, pullRequests }: Queue): string[] {
  return [
    ...(paused ? ['The queue is paused. `steward queue resume` restarts it.'] : []),
    ...holds.map(({ target, kind, detail }) => `The queue for ${target} is held (${kind}): ${detail}`),
    ...pullRequests.filter(({ needsPerson }) => needsPerson).map(describePullRequest),
  ];
}

const describePullRequest = ({ url, waitsFor }: PullRequest) => `${url} waits for ${waitsFor}.`;

function describeReviewers({ reviewers }: Queue): string {
  if (reviewers.length > 0) return `Changes are reviewed by ${reviewers.join(', ')} before their gate.`;
  return 'No review runs, as no merge steward has a provider. The gate alone decides.';
}

export function renderQueue(queue: Queue, answers: Why[]): string {
  const hasManyTargets = new Set(queue.entries.map(({ target }) => target)).size > 1;
  // The others hold up no line, and each has its entry.
  const batches = queue.pullRequests.filter(({ kind }) => kind === 'batch');
  const waiting = answers.filter(({ reason }) => !['testing', 'landing', 'closed'].includes(reason));
  return paragraphs(
    lines(
      `${queue.gates.length} of ${count(queue.slots, 'gate slot')} in use.`,
      describeReviewers(queue),
      ...obstaclesIn({ ...queue, pullRequests: batches }),
      ...batches.filter(({ needsPerson }) => !needsPerson).map(describePullRequest),
    ),
    table(
      queue.entries,
      {
        POSITION: (it) => it.position ?? '-',
        TASK: (it) => it.taskId,
        STATUS: (it) => paintState(it.mergeStatus),
        TARGET: (it) => hasManyTargets && it.target,
        COMMIT: (it) => shortCommit(it.commit),
        'PULL REQUEST': (it) => it.pullRequestUrl?.replace(/^.*\//, '#') ?? false,
        'STACKED ON': (it) => it.stackedOn.length > 0 && it.stackedOn.join(', '),
        ESTIMATE: (it) => it.estimateMs !== undefined && duration(it.estimateMs),
        TITLE: (it) => it.title,
      },
      'The queue is empty.',
    ),
    section('Why they wait', fields(Object.fromEntries(waiting.map((it) => [it.taskId, whyLine(it)])))),
    section('Suspects', fields(Object.fromEntries(queue.entries.map((it) => [it.taskId, blameOf(it)])))),
    section('Being tested', renderGates(queue.gates, '')),
    section('Recent flakes', renderGates(queue.flakes, '')),
  );
}

function blameOf({ suspicion, proof }: Queue['entries'][number]): string | undefined {
  return [suspicion, proof].filter(Boolean).join(' ') || undefined;
}

export function renderGates(gates: Gate[], whenEmpty = 'No gate has run.'): string {
  return table(
    gates,
    {
      GATE: (it) => it.id,
      STATUS: statusOf,
      STARTED: (it) => timestamp(it.startedAt),
      TIME: timeOf,
      TESTED: ({ target, taskIds }) => {
        const ids =
          taskIds.length > MOST_IDS ? [`${taskIds.length - 2} others`, ...taskIds.slice(-2)] : taskIds;
        return ids.length > 0 ? `${target} + ${ids.join(', ')}` : `${target} alone`;
      },
    },
    whenEmpty,
  );
}

export function renderGate(gate: Gate): string {
  return fields({
    id: gate.id,
    status: statusOf(gate),
    'probe of': gate.probeOf,
    failure: gate.failure,
    'failed tests': lines(...gate.failedTests.map(nameOf)),
    suspects: lines(
      ...gate.suspects.map(({ taskId, cause, path }) => oneLine(`${taskId} (${cause}: ${path})`)),
    ),
    target: gate.target,
    tasks: gate.taskIds.join(', ') || 'none: the target alone',
    base: shortCommit(gate.baseCommit),
    commit: shortCommit(gate.commit),
    attempt: gate.attempt,
    started: timestamp(gate.startedAt),
    time: timeOf(gate),
    output: `steward queue log ${gate.id}`,
  });
}

export function renderFlakyTests(tests: FlakyTest[]): string {
  const hasManyTargets = new Set(tests.map(({ target }) => target)).size > 1;
  return table(
    tests,
    {
      FLAKES: (it) => `${it.flakes} of ${it.runs}`,
      FAILURES: (it) => it.failures,
      RETRIES: (it) => it.retries,
      LAST: (it) => timestamp(it.lastFlakedAt),
      TASK: (it) => it.taskId,
      TARGET: (it) => hasManyTargets && it.target,
      TEST: nameOf,
    },
    'No test is known to be flaky.',
  );
}

function nameOf({ file, name }: FailedTest): string {
  return oneLine([file, name].filter(Boolean).join(': '));
}

function statusOf({ status, flaky, probeOf }: Gate): string {
  if (probeOf) return `${paintState(status)} (probe)`;
  return paintState(status) + (flaky ? ' (flaky)' : '');
}

function timeOf({ startedAt, finishedAt = new Date() }: Gate): string | undefined {
  return startedAt && duration(finishedAt.getTime() - startedAt.getTime());
}
