import { inert, withoutCiSkips } from '@steward/forge';
import type { LandingRecord } from '../records';
import type { Change } from '../tasks/change';
import type { TaskRecord } from '../tasks/task';

const TITLE_LENGTH = 200;
const CRITERIA_LENGTH = 2000;
/** GitHub takes 65,536 characters. */
const BODY_LENGTH = 60_000;

/** Users' text is fenced, so that it mentions nobody and closes no issue. */
export async function wordProposal({ store, session }: Change, target: string, landing: LandingRecord) {
  const ids = landing.changes.map(({ taskId, rootId = taskId }) => rootId);
  const found = await store.tasks
    .find({ _id: { $in: ids } }, { projection: { title: 1, acceptance: 1 }, session })
    .toArray();
  const byId = new Map(found.map((task) => [task._id, task]));
  const tasks = ids.flatMap((id) => byId.get(id) ?? []);

  let room = BODY_LENGTH;
  const sections = tasks.map(sectionOf).filter(({ length }) => (room -= length + 2) > 0);
  const [only, another] = tasks;
  const [tip, base] = [landing.tip.slice(0, 12), landing.base.slice(0, 12)];
  return {
    title: only && !another ? titleOf(only) : `Land ${tasks.length} tasks on ${target}`,
    body: [
      landing.needsChecks
        ? `**Gate:** this repository's required checks, on ${tip}, which stands on ${base}.`
        : `**Gate:** passed on ${tip}, which stands on ${base}. \`steward queue log ${landing.gateId ?? ''}\` has the output.`,
      ...sections,
      sections.length < tasks.length && `And ${tasks.length - sections.length} more, which the commits name.`,
      '---',
      'Steward merges this once its required checks and reviews have passed, and rebuilds it if the target moves. ' +
        'Request changes to have a task fixed, and close it to defer its tasks. Do not push to its branch.',
    ]
      .filter(Boolean)
      .join('\n\n'),
  };
}

/** For the pull request that `--review forge` opens. Its one commit's subject is a better title, if it has one. */
export function wordOwnPull(root: TaskRecord) {
  const summary =
    root.summary && `The worker's summary:\n\n${inert(root.summary.slice(0, CRITERIA_LENGTH), 'block')}`;
  return {
    title: titleOf(root),
    body: [
      sectionOf(root),
      summary,
      '---',
      'Once this is approved, Steward tests it with the changes ahead of it and merges it. ' +
        'A review goes to the worker, whose fix arrives here. Close it to defer the task.',
    ]
      .filter(Boolean)
      .join('\n\n'),
  };
}

function sectionOf({ _id, title, acceptance }: TaskRecord): string {
  const criteria =
    acceptance && `Acceptance criteria:\n\n${inert(acceptance.slice(0, CRITERIA_LENGTH), 'block')}`;
  return [`### ${_id}`, inert(title, 'block'), criteria].filter(Boolean).join('\n\n');
}

/** The id comes first, since a title such as "WIP: ..." would make it a draft. */
function titleOf({ _id, title }: TaskRecord): string {
  return `${_id}: ${withoutCiSkips(title).replace(/\s+/g, ' ')}`.slice(0, TITLE_LENGTH).toWellFormed();
}
