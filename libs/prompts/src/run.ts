import { oneLine, paragraphs, quoted, section, shortened } from './markdown';

const EARLIER_OUTPUT = 48_000;
const LONGEST_TEXT = 8000;
const HISTORY_ENTRIES = 40;
const NOTES = 10;

interface StepFacts {
  title: string;
  introduction: string;
  variables: Record<string, string>;
  event?: { event?: string; data: Record<string, string> };
  steps: { title: string; output: string }[];
  index: number;
  instruction: string;
}

/** What the agent is told for one step of a playbook. */
export function stepPrompt({
  title,
  introduction,
  variables,
  event,
  steps,
  index,
  instruction,
}: StepFacts): string {
  const earlier = steps.slice(0, index);
  const share = EARLIER_OUTPUT / Math.max(1, earlier.filter(({ output }) => output).length);
  const asData = (values: object) => quoted(shortened(JSON.stringify(values, undefined, 2), LONGEST_TEXT));
  return paragraphs(
    `# Playbook: ${oneLine(title)}`,
    introduction.replace(/^# .*/, '').trim(),
    section(
      'Its variables, which are in your environment too',
      Object.keys(variables).length > 0 && asData(variables),
    ),
    event?.event && section(`The event ${event.event}, which started this run`, asData(event.data)),
    section(
      'The earlier steps and their output',
      paragraphs(
        ...earlier.flatMap((step, n) => [
          `### ${n + 1}. ${oneLine(step.title)}`,
          step.output && quoted(shortened(step.output, share)),
        ]),
      ),
    ),
    section(`Your step: ${index + 1} of ${steps.length}`, instruction),
    "The worktree has no remote. The branches of the project's tasks are in it, as `agent/<worker>/<task id>-<title>`, and `sf show <branch>` shows the task of one. When you delete a closed task's branch with `git branch -D`, Steward deletes it from the project.",
    'Do this step alone. If it cannot be done, call `acs_report_outcome` with `blocked`, which stops the run.',
  );
}

interface StuckFacts {
  task: {
    id: string;
    title: string;
    description: string;
    acceptance: string;
    deferredReason?: string;
    commit?: string;
    notes: { by: string; message: string }[];
  };
  history: { at?: Date; by: string; action: string; detail: string }[];
}

/** What the recovery steward's agent is told of a task that was resumed too often. */
export function diagnosisPrompt({ task, history }: StuckFacts): string {
  const text = (words: string) => words && quoted(shortened(words, LONGEST_TEXT));
  const entries = history
    .slice(-HISTORY_ENTRIES)
    .map(({ at, by, action, detail }) =>
      `- ${at?.toISOString() ?? ''} ${by}: ${action} ${oneLine(shortened(detail, 300))}`.trimEnd(),
    );
  return paragraphs(
    `# Stuck task ${task.id}: ${oneLine(task.title)}`,
    `It is deferred: ${task.deferredReason ?? ''}.`,
    section('Description', text(task.description)),
    section('Acceptance criteria', text(task.acceptance)),
    section('History', entries.join('\n')),
    section(
      'Handoff notes',
      paragraphs(...task.notes.slice(-NOTES).flatMap(({ by, message }) => [`From ${by}:`, text(message)])),
    ),
    section(
      'What to do',
      paragraphs(
        `You are in a worktree of the target.${task.commit ? ` \`git diff HEAD...${task.commit}\` shows the task's saved work.` : ''} \`steward session list --task ${task.id}\` lists its sessions, and \`steward session logs <id>\` shows what one did.`,
        'Name the cause, and call `acs_report_outcome`. With `done` the task is tried again: its next worker gets your summary as a note, and it first waits for whatever you have changed here to land, and for the tasks in `after`. With `blocked`, or with no call, it goes to a person.',
      ),
    ),
  );
}

/** What the docs steward's agent is told of the pages that have changed. */
export function prosePrompt({
  pages,
  mayEdit,
  mayCreateTasks,
}: {
  pages: string[];
  mayEdit: boolean;
  mayCreateTasks: boolean;
}): string {
  return paragraphs(
    '# Check these pages against the code',
    quoted(pages.join('\n')),
    'They have changed since they were last read. Check what each says of behaviour, defaults, commands and names against the code. A program checks their links and their format after you.',
    mayEdit
      ? 'Correct what you are sure is wrong. Your edits to Markdown files land through the merge queue, and all others are dropped.'
      : 'Edit nothing: no change of this run lands.',
    mayCreateTasks
      ? 'For what you leave, create a task with `acs_create_work`, with the `key` "prose:" and the page\'s path.'
      : 'Create no task. Name what you leave in your answer.',
  );
}
