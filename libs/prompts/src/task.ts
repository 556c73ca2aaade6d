import { fenced, fitting, oneLine, paragraphs, quoted, section, shortened } from './markdown';

interface Related {
  id: string;
  title: string;
  acceptance: string;
  status: string;
  resolution?: string;
  summary?: string;
}

export interface Brief {
  task: Related & {
    description: string;
    files: string[];
    after: string[];
    notes: { by: string; message: string }[];
  };
  /** Up to `MOST_BLOCKERS` of the tasks that it comes after. */
  blockers: Related[];
  /** For a fix task, the task whose change it mends. */
  root?: Related;
  guidance: string;
  /** The command that the work must pass. */
  gate?: string;
}

export const MOST_BLOCKERS = 20;
// In characters. The title, the description and the criteria are never cut: their own limits bound them.
const BUDGETS = { files: 8000, summary: 1500, report: 8000, notes: 24_000, guidance: 12_000 };
const GATE =
  "Your work lands only if this command passes, from the repository's root. Run it before you finish.";

/** The task as Markdown. Scripts read it too, so its headings stay as they are. */
export function taskPrompt({ task, blockers, root, guidance, gate }: Brief): string {
  const report = task.status === 'review' && task.summary && quoted(shortened(task.summary, BUDGETS.report));
  return `${paragraphs(
    `# ${oneLine(task.title)}`,
    task.description,
    section('Task id', task.id),
    section('Acceptance criteria', task.acceptance),
    section('Files', describeFiles(task.files)),
    section('The gate', gate && task.status !== 'review' && `${GATE}\n\n${fenced(gate)}`),
    section('The task that this fixes', root && describeRoot(root, task)),
    section('Comes after', paragraphs(...blockers.map(describeBlocker), more(task.after, blockers, 'tasks'))),
    section('Notes from earlier sessions', describeNotes(task.notes)),
    section("The worker's summary", report),
    section('Guidance', shortened(guidance, BUDGETS.guidance)),
  )}\n`;
}

function more(all: unknown[], shown: unknown[], things: string): string {
  return all.length > shown.length
    ? `(Left out: ${all.length - shown.length} of ${all.length} ${things}.)`
    : '';
}

function describeFiles(files: string[]): string {
  const lines = files.map((file) => `- ${oneLine(file)}`);
  const shown = fitting(lines, BUDGETS.files);
  return paragraphs(shown.join('\n'), more(files, shown, 'files'));
}

function describeRoot(root: Related, fix: Related): string {
  const criteria =
    root.acceptance === fix.acceptance
      ? 'The acceptance criteria above are its own, and must still hold.'
      : `Its acceptance criteria must still hold:\n\n${root.acceptance}`;
  return paragraphs(`${root.id}: ${oneLine(root.title)}`, root.acceptance !== '' && criteria);
}

function describeBlocker({ id, title, status, resolution, summary }: Related): string {
  return paragraphs(
    `${id} (${resolution ?? status}): ${oneLine(title)}`,
    summary && quoted(shortened(summary, BUDGETS.summary)),
  );
}

/** The newest are kept, since each session has read those before it. */
function describeNotes(notes: Brief['task']['notes']): string {
  const texts = notes.map(
    ({ by, message }) => `From ${oneLine(by)}:\n\n${shortened(message, BUDGETS.notes - 1000)}`,
  );
  const shown = fitting(texts.reverse(), BUDGETS.notes).reverse();
  return paragraphs(more(notes, shown, 'notes, the oldest'), ...shown);
}
