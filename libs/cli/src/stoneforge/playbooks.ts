import { InvalidInputError } from '@steward/sdk';
import type { Element } from './export';

type Playbook = Element<'playbook'>;
type Step = Playbook['steps'][number];

const PLACEHOLDER = /\{\{(\w+)\}\}/g;

/** Stoneforge gives a steward its own playbook as one prompt, so it is one instruction. */
export function fromPrompt(prompt: string): string {
  return item(`Follow this playbook.\n\n${quote(prompt)}`);
}

/** A workflow template as Markdown, with what it inherits. */
export function fromTemplate(playbook: Playbook, all: Playbook[], description: string): string {
  const chain = lineage(playbook, all, []);
  const steps = inOrder(new Map(chain.flatMap((it) => it.steps).map((step) => [step.id, step])));
  const variables = chain
    .flatMap((it) => it.variables ?? [])
    .map(
      ({ name, required, default: value }) => [name, value?.toString() ?? (required ? null : '')] as const,
    );
  const timeouts = steps.flatMap(({ timeout }, index) =>
    timeout && commandOf(steps[index]) ? [[index + 1, { timeout: `${timeout}ms` }] as const] : [],
  );
  // JSON is YAML.
  const front = JSON.stringify({
    variables: Object.fromEntries(variables),
    steps: Object.fromEntries(timeouts),
  });
  return [`---\n${front}\n---`, quote(description), ...steps.map(toItem)].filter(Boolean).join('\n\n');
}

/** Parents first, so that a child's step or variable replaces theirs. */
function lineage(playbook: Playbook, all: Playbook[], children: Playbook[]): Playbook[] {
  if (children.includes(playbook)) throw new InvalidInputError(`${playbook.name} extends itself`);
  const parents = (playbook.extends ?? []).flatMap((name) => {
    const parent = all.find((it) => it.name.toLowerCase() === name.toLowerCase());
    if (!parent) throw new InvalidInputError(`it extends ${name}, which is not in the export`);
    return lineage(parent, all, [...children, playbook]);
  });
  return [...new Set([...parents, playbook])];
}

/** Steps run one after another here, so each must follow those that it depends on. */
function inOrder(waiting: Map<string, Step>): Step[] {
  const steps: Step[] = [];
  while (waiting.size > 0) {
    const next = [...waiting.values()].find(({ dependsOn }) => !dependsOn?.some((id) => waiting.has(id)));
    if (!next) throw new InvalidInputError('its steps depend on each other in a cycle');
    waiting.delete(next.id);
    steps.push(next);
  }
  return steps;
}

/** Nothing is substituted into a command here, so one with a placeholder or a condition is left to the agent. */
function commandOf(step: Step | undefined): string | undefined {
  return step?.runtime === 'shell' && !step.condition && !step.command?.match(PLACEHOLDER)
    ? step.command
    : undefined;
}

function toItem(step: Step): string {
  const { title, description = '', condition, runtime = '', code, command } = step;
  const heading = title
    .replace(/\s+/g, ' ')
    .replace(/[\\`]|^[^\p{L}\p{N}{\s]|(?<=^\d+)[.)]|(?<=\b(?:wait|ask)[*_ ]*):/giu, '\\$&');
  const script = commandOf(step);
  if (script)
    return item([heading, quote(description), fence('bash run', script)].filter(Boolean).join('\n\n'));
  const source = code ?? command;
  const text = [
    heading,
    condition && `Do nothing in this step unless this holds:\n\n${quote(condition)}`,
    quote(description),
    source && `Run this:\n\n${fence(runtime, source)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
  const key = 'A name in double braces stands for the environment variable of that name.';
  return item(text.match(PLACEHOLDER) ? `${text}\n\n${key}` : text);
}

const item = (text: string) => `1. ${text.replace(/\r\n?|\n/g, '\n   ')}`;

/** In a quotation, a numbered list makes no steps and nothing runs as a command. */
const quote = (text: string) => text.trim() && `> ${text.trim().replace(/\r\n?|\n/g, '\n> ')}`;

function fence(language: string, source: string): string {
  let mark = '```';
  while (source.includes(mark)) mark += '`';
  return `${mark}${language}\n${source}\n${mark}`;
}
