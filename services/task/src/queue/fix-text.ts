import { fenced } from '@steward/prompts';
import type { FailedTest } from '@steward/api/task/v1/evidence';
import type { LineComment } from '@steward/api/task/v1/task';
import type { Merge } from '../tasks/parts';
import type { TaskRecord } from '../tasks/task';

const MAX_FILES = 100;
const MAX_TESTS = 20;

interface Rejection {
  status: 'rejected';
  reviewer: string;
  summary: string;
  /** Set, even if empty, when the reviewer is a person. */
  comments?: readonly LineComment[];
}

export type Failure = { target: string } & (
  | { status: 'conflict'; base: string; files: string[]; unregenerated?: string }
  | { status: 'conflict'; tip: string; replaced: { commit: string; of: string } }
  | {
      status: 'test_failed';
      base: string;
      failure: string;
      excerpt: string;
      gateId?: string;
      testedWith: TaskRecord[];
      blame?: Merge['blame'];
    }
  | Rejection
  | { status: 'rejected'; issue: number }
  | { status: 'rejected'; hits: NonNullable<Merge['secretHits']> }
);

/** One line, for lists and for `mergeDetail`. */
export function summarise(failure: Failure): string {
  if (failure.status === 'test_failed') return failure.failure;
  if ('hits' in failure) {
    const [first = '', ...more] = failure.hits.places;
    const others = more.length > 0 ? ', and more' : '';
    return `it may hold a secret (${first.slice(0, 300)}${others}). If it holds none, run "steward queue approve ${failure.hits.taskId}"`;
  }
  if ('issue' in failure) return `issue ${failure.issue} has a new comment or edit for its worker`;
  if (failure.status === 'rejected')
    return `${failure.reviewer} rejected it: ${failure.summary.trim().replace(/\s+/g, ' ').slice(0, 300)}`;
  if ('replaced' in failure)
    return `it is stacked on ${failure.replaced.commit.slice(0, 12)}, which ${failure.replaced.of} replaced before it landed`;
  const { files, target } = failure;
  const more = files.length > 3 ? ` and ${files.length - 3} more` : '';
  return `it conflicts with ${target}${files.length > 0 ? ` in ${files.slice(0, 3).join(', ')}${more}` : ''}`;
}

/** A fix task's description, in Markdown. */
export function describeFix(root: TaskRecord, failure: Failure, failedTests: FailedTest[] = []): string {
  return [...explain(root, failure, failedTests), '## The original task', root.title, root.description]
    .filter(Boolean)
    .join('\n\n');
}

export function describeRejection(root: TaskRecord, { reviewer, summary, comments = [] }: Rejection): string {
  return [
    `${reviewer} rejected the change for ${root._id}. Do what its review asks.`,
    '## The review',
    fenced(summary),
    comments.length > 0 &&
      '## Comments on lines\n\nEach quotes the diff that was read, and is about the last line that it quotes.',
    ...comments.flatMap(({ path, line, removed, quote, text }) => [
      `### ${path.includes('\n') ? JSON.stringify(path) : path}:${line}${removed ? ' (before the change)' : ''}`,
      fenced(quote, 'diff'),
      text.trim().replace(/^/gm, '> '),
    ]),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function explain(root: TaskRecord, failure: Failure, failedTests: FailedTest[]): (string | undefined)[] {
  if ('hits' in failure)
    return [
      `The change for ${root._id} was not pushed, because it may hold a secret:`,
      fenced(failure.hits.places.join('\n')),
      'Delete each such file, or take the secret out of it, and do not print the value. A new commit is enough, since Steward takes the secret out of the earlier ones. For a secret in a message, reword the commit, or give the task a message with `steward task update --commit-message`.',
      `If these are no secrets, do not disguise them. Report a blocker, and a person can run \`steward queue approve ${root._id}\`.`,
    ];
  if ('issue' in failure)
    return [
      `Issue ${failure.issue} was commented on or edited after the change for ${root._id} was made. Bring the change into line with the messages. If they ask for nothing, complete this task with no change.`,
    ];
  if (failure.status === 'rejected') return [describeRejection(root, failure)];
  if ('replaced' in failure) {
    const { target, tip, replaced } = failure;
    return [
      `The change for ${root._id} is stacked on ${replaced.commit}, which ${replaced.of} replaced before it landed. That commit must not land, so move the commits above it onto ${target}, and resolve any conflicts:`,
      fenced(
        `git reset --hard origin/${target}\ngit cherry-pick --no-merges ${replaced.commit}..${tip} ^origin/${target}`,
      ),
    ];
  }
  const where = `${failure.target} at ${failure.base.slice(0, 12)}`;
  if (failure.status === 'conflict') {
    return [
      `The change for ${root._id} conflicts with ${where}. Merge the two so that both keep their purpose.`,
      '## Conflicting files',
      fenced(failure.files.slice(0, MAX_FILES).join('\n') || 'The two have no history in common.'),
      ...(failure.unregenerated
        ? [
            '## Why Steward did not regenerate them',
            fenced(failure.unregenerated),
            "Regenerate each with the project's own tool, and keep the versions that either side chose.",
          ]
        : []),
    ];
  }
  return [
    `The change for ${root._id} failed its tests on top of ${where}: ${failure.failure}. Make them pass.`,
    ...(failedTests.length > 0 ? ['## Failed tests', listTests(failedTests)] : []),
    '## Output',
    fenced(failure.excerpt),
    failure.gateId && `\`steward queue log ${failure.gateId}\` has the whole log.`,
    failure.blame &&
      `## Why this change\n\n${fenced([failure.blame.suspicion, failure.blame.proof].filter(Boolean).join('\n'))}`,
    '## Tested with',
    failure.testedWith.length > 0
      ? fenced(failure.testedWith.map(({ _id, title }) => `${_id} ${title}`).join('\n'))
      : `Nothing but ${failure.target}.`,
  ];
}

/** Names come from the tests' own code, so they are fenced as its output is. */
export function listTests(tests: FailedTest[]): string {
  const lines = tests
    .slice(0, MAX_TESTS)
    .map(({ file, name }) => [file, name].filter(Boolean).join(': ').replace(/\s+/g, ' ').slice(0, 500));
  const more = tests.length - lines.length;
  return fenced([...lines, ...(more > 0 ? [`and ${more} more`] : [])].join('\n'));
}
