import markdownIt, { type Token } from 'markdown-it';
import { findCommands, type Command } from './commands';
import { problemWith } from './conditions';
import { exitsWithNews } from './exit-codes';
import { readFrontMatter, type FrontMatter } from './front-matter';
import { isWithin, outline, startOf, type Section } from './outline';
import { findPauses, type Pause } from './pauses';
import type { Limits, Remarks, Step, Variable } from './playbook';
import { checkSyntax } from './syntax';

export interface Reading extends Remarks {
  title?: string;
  tags: string[];
  variables: Variable[];
  steps: Step[];
  /** What stands before the first step, for the agent. */
  introduction: string;
}

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const MOST_STEPS = 100;
const MOST_COMMANDS = 500;
const TITLE_LENGTH = 120;

const markdown = markdownIt('commonmark');

/** Reads a playbook and checks its commands' syntax. Nothing is run. */
export async function readPlaybook(content: string): Promise<Reading> {
  const remarks: Remarks = { problems: [], warnings: [] };
  const { problems } = remarks;
  const all = content.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
  const front = readFrontMatter(all, problems);
  // Word processors put no-break spaces after numbers and before commands.
  const lines = all.map((line, index) =>
    index < front.length ? '' : line.replace(/^(\s*(?:\d+[.)]|#+))\u00a0/, '$1 '),
  );
  const tokens = markdown.parse(lines.join('\n'), {});
  const { title, sections } = outline(tokens, lines.length);
  const commands = findCommands(tokens, remarks);

  if (sections.length === 0)
    problems.push({ line: 1, message: 'it has no steps. Write them as a numbered list, or as subheadings' });
  else if (sections.length > MOST_STEPS || commands.length > MOST_COMMANDS)
    problems.push({ line: 1, message: `the limit is ${MOST_STEPS} steps and ${MOST_COMMANDS} commands` });
  else {
    for (const command of commands) {
      if (sections.some((section) => isWithin(section, command.line)))
        problems.push(...(await checkSyntax(command)));
      else
        problems.push({ line: command.line + 1, message: 'this command is in no step, and would never run' });
    }
  }

  const pauses = findPauses(tokens, remarks);
  for (const { line } of pauses) {
    if (sections.some((section) => isWithin(section, line))) continue;
    problems.push({ line: line + 1, message: 'this is in no step, and no run would stop for it' });
  }

  const { tags = [], variables = {} } = front.settings;
  const steps = withSettings(
    sections.map((section) => withPause(toStep(section, lines, commands), section, lines, pauses, remarks)),
    front,
    remarks,
  );
  for (const [index, section] of sections.entries()) {
    const own = commands.filter(({ line }) => isWithin(section, line));
    const [, second] = own;
    const unread = own.length > 0 && textAfter(tokens, section, own);
    if (unread) {
      const message = `no agent is given this text, since its step is a command. If it is an instruction, begin it with "${section.heading === undefined ? `${index + 2}. ` : '## '}" at the start of a line`;
      remarks.warnings.push({ line: unread, message });
    }
    const message =
      'this command is skipped if the one before it ends with an accepted status other than 0. Give it a step of its own';
    if (second && steps[index]?.exitCodes.some(Boolean))
      remarks.warnings.push({ line: second.line + 1, message });
  }
  problems.sort((a, b) => a.line - b.line);
  return {
    ...remarks,
    title: front.settings.title ?? title,
    tags,
    variables: Object.entries(variables).map(([name, value]) => ({ name, defaultValue: value ?? undefined })),
    steps,
    introduction: lines.slice(0, sections[0]?.start).join('\n').trim(),
  };
}

/** The first line, from 1, of what is written after a step's last command. */
function textAfter(tokens: Token[], section: Section, commands: Command[]): number | undefined {
  const last = Math.max(...commands.map(({ line }) => line));
  const found = tokens.find(
    ({ type, map }) => type === 'inline' && map && map[1] > last + 1 && isWithin(section, map[0]),
  );
  return found && Math.max(startOf(found), last + 1) + 1;
}

type Bare = Omit<Step, keyof Limits>;

function toStep(section: Section, lines: string[], commands: Command[]): Bare {
  const [first = '', ...rest] = lines.slice(section.start, section.end);
  const marker = section.heading === undefined ? (/^\s*\d+[.)]\s*/.exec(first)?.[0] ?? '') : '';
  const indent = new RegExp(`^(\\t| {0,${marker.length}})`);
  const text = [first.slice(marker.length), ...rest.map((line) => (marker ? line.replace(indent, '') : line))]
    .map((line) => line.trimEnd())
    .join('\n')
    .trim();
  const command = commands
    .filter(({ line }) => isWithin(section, line))
    .map((it) => it.text)
    .join('\n');
  const isUntitled = command !== '' && /^(```|~~~|Run:\s*`)/.test(text);
  const [opening = ''] = (section.heading ?? (isUntitled ? command : text)).split('\n');
  const title = Array.from(isUntitled ? opening : titleIn(opening))
    .slice(0, TITLE_LENGTH)
    .join('');
  return command ? { title, kind: 'command', command } : { title, kind: 'instruction', instruction: text };
}

/** A wait or a question takes the whole step, but for a heading or a bold title before it. */
function withPause(step: Bare, section: Section, lines: string[], pauses: Pause[], remarks: Remarks): Bare {
  const [pause, second] = pauses.filter(({ line }) => isWithin(section, line));
  if (!pause) return step;
  const { line, lead, text, waitMs } = pause;
  const start = section.heading === undefined ? section.start : section.start + 1;
  const before = line < start ? '' : [...lines.slice(start, line), lead].join(' ');
  const after = lines.slice(line + 1, section.end).flatMap((it) => it.trim() || []);
  const refuse = (message: string) => remarks.problems.push({ line: (second?.line ?? line) + 1, message });
  const hasInstruction = /\p{L}/u.test(before.replace(/\*\*.+?\*\*|\[x\]/gi, ''));
  if (step.command ?? second ?? (hasInstruction || (waitMs !== undefined && after.length > 0)))
    refuse(
      'a "Wait:" or an "Ask:" needs a step of its own, with at most a **bold** title. To leave it as text, quote it with ">"',
    );
  if (waitMs !== undefined) return { title: step.title, kind: 'wait', waitMs };
  const question = [text, ...after].join('\n').trim();
  if (!question) refuse('"Ask:" needs a question');
  return { title: step.title, kind: 'ask', question };
}

function titleIn(line: string): string {
  return line
    .replace(/^\*\*(.+?)\*\*/, '$1')
    .replace(/([.:!–—-]\s+Run:\s*(`.*)?|[.:])$/, '')
    .trim();
}

function withSettings(steps: Bare[], { settings, lineOf }: FrontMatter, { problems }: Remarks): Step[] {
  const own = Object.entries(settings.steps ?? {});
  const names = (step: Bare, index: number) => [String(index + 1), step.title];
  for (const [name] of own) {
    if (steps.some((step, index) => names(step, index).includes(name))) continue;
    const message = `no step has the number or title "${name}". There are ${steps.length}`;
    problems.push({ line: lineOf('steps', name), message });
  }
  return steps.map((step, index) => {
    const given = own.filter(([name]) => names(step, index).includes(name));
    const {
      timeout = DEFAULT_TIMEOUT_MS,
      retries = 0,
      exitCodes = exitsWithNews(step.command) && index < steps.length - 1 ? [0, 1] : [0],
      if: condition,
    } = given.reduce<(typeof own)[number][1]>(
      (all, [, more]) => ({ ...all, ...more }),
      // Settings that are meant for every command must not let a run go on after a "no".
      step.kind === 'ask' ? {} : settings,
    );
    for (const [name, more] of given) {
      const refuse = (setting: string, problem: string) =>
        problems.push({
          line: lineOf('steps', name, setting),
          message: `steps.${name}.${setting} ${problem}`,
        });
      const problem = more.if !== undefined && problemWith(more.if, index);
      if (problem) refuse('if', problem);
      for (const setting of ['timeout', 'retries'] as const)
        if (more[setting] && (step.kind === 'wait' || step.kind === 'ask'))
          refuse(setting, 'does not apply to a "Wait:" or an "Ask:"');
    }
    return { ...step, timeoutMs: timeout, retries, exitCodes, condition };
  });
}
