import type { Playbook, PlaybookStep } from '@steward/sdk';
import { fields, lines, paragraphs, section, table } from '../output/layout';
import { duration, timestamp } from '../output/time';

export function renderSteps(steps: PlaybookStep[]): string {
  return lines(
    ...steps.map((step, index) => {
      const { title, kind, command, instruction, question, waitMs, timeoutMs, retries, exitCodes } = step;
      const isWork = kind === 'command' || kind === 'instruction';
      const how = [
        { instruction: 'for the agent', ask: 'asks a person', wait: `waits ${duration(waitMs ?? 0)}` }[
          kind
        ] ?? kind,
        step.condition && `if ${step.condition}`,
        isWork && `timeout ${duration(timeoutMs)}`,
        isWork && retries > 0 && `retries ${retries}`,
        (command ?? question) && exitCodes.join() !== '0' && `exit codes ${exitCodes.join(' ')}`,
      ];
      const heading = `${index + 1}. ${title} (${how.filter(Boolean).join(', ')})`;
      return section(heading, command ?? instruction ?? question) || heading;
    }),
  );
}

export const variablesOf = ({ variables }: Pick<Playbook, 'variables'>) =>
  lines(
    ...variables.map(({ name, defaultValue }) =>
      defaultValue === undefined ? `${name} (needs --option)` : `${name}=${defaultValue}`,
    ),
  );

export const needsAgent = ({ steps }: Pick<Playbook, 'steps'>) =>
  steps.some(({ kind }) => kind === 'instruction');

export function renderPlaybook(playbook: Playbook): string {
  const { id, title, version, tags, createdAt, createdBy } = playbook;
  return paragraphs(
    fields({
      id,
      title,
      version: `${version}, of ${timestamp(createdAt) ?? ''} by ${createdBy}`,
      tags: tags.join(', '),
      variables: variablesOf(playbook),
    }),
    renderSteps(playbook.steps),
  );
}

export function renderPlaybooks(
  playbooks: (Pick<Playbook, 'id' | 'steps' | 'tags'> & Partial<Playbook>)[],
): string {
  return table(
    playbooks,
    {
      ID: (it) => it.id,
      VERSION: (it) => it.version,
      STEPS: (it) => it.steps.length,
      AGENT: (it) => (needsAgent(it) ? 'needed' : 'no'),
      TAGS: (it) => it.tags.join(', '),
      TITLE: (it) => it.title,
    },
    'No playbooks. `steward playbook list --built-in` shows those that ship with Steward.',
  );
}
