import { builtIn, isPartName, partNames, type PartName } from './built-in';
import { paragraphs, section } from './markdown';
import type { Overrides } from './overrides';

interface Role {
  role: 'director' | 'worker' | 'steward';
  workerMode?: string;
  stewardFocus?: string;
}

export interface Part {
  name: string;
  /** `built-in`, or the file's path in the repository. */
  source: string;
}

export const STEWARD_FOCUSES = partNames.flatMap((name) => /^steward-(?!base)(\w+)/.exec(name)?.[1] ?? []);

export function rolePrompt(role: Role, overrides: Overrides): { prompt: string; parts: Part[] } {
  const parts = partsOf(role).map((name) => ({
    name,
    ...(overrides.parts.get(name) ?? { source: 'built-in', text: builtIn[name] }),
  }));
  return {
    prompt: paragraphs(...parts.map(({ text }) => text)),
    parts: parts.map(({ name, source }) => ({ name, source })),
  };
}

function partsOf({ role, workerMode, stewardFocus = '' }: Role): PartName[] {
  if (role === 'director') return ['director.md'];
  if (role === 'worker') return [workerMode === 'persistent' ? 'persistent-worker.md' : 'worker.md'];
  return ['steward-base.md', `steward-${stewardFocus}.md`].filter(isPartName);
}

export function systemPrompt(texts: {
  role: string;
  definition?: string;
  agent: string;
  instructions: string;
}): string {
  return paragraphs(
    texts.role,
    texts.definition,
    `Your name is \`${texts.agent}\`. Give it as \`agent_id\` to the tools that ask for one.`,
    section('Additional instructions', texts.instructions),
  );
}

/** A role's prompt and its work as one text, for an agent that Steward does not start. */
export function promptWithContext(role: string, taskContext = '', instructions = ''): string {
  return paragraphs(
    role,
    section('Your task', taskContext),
    section('Additional instructions', instructions),
  );
}
