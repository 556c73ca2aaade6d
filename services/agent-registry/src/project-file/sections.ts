// The registry's sections of a project's file. Each is derived from the schema of the call that changes the same.
import { fileFields, jsonSchemaOf } from '@steward/project-file';
import { field } from '@steward/service';
import { z } from 'zod';
import { agentRole, settingsChange, workerMode, type SettingsChange } from '../agents/settings';
import { budgetTerms } from '../limits/budgets';
import { playbookFields } from '../playbooks/playbooks';
import { roleFields } from '../roles/fields';

// Being stopped is a state, as a project's pause is.
const { stopped: _, ...agentSettings } = settingsChange.unwrap().shape;

export const agentFields = fileFields<SettingsChange>(agentSettings, {
  roleDefinitionRef: 'roleDefinition',
  playbookId: 'playbook',
});

const agent = z.object({ role: agentRole, ...agentFields.shape }).partial();
const { name: roleName, systemPrompt, tags, behaviors } = roleFields;
const role = z
  .object({ role: agentRole, workerMode, tags, systemPrompt, behaviors: behaviors.unwrap() })
  .partial();
const playbook = z
  .object({
    ...playbookFields,
    title: playbookFields.title.describe(
      'Only for a second playbook of one title, whose key is "<title> (2)".',
    ),
  })
  .partial();
const budget = z.object({ ...budgetTerms.shape, period: budgetTerms.shape.period.unwrap() }).partial();

export const sections = z
  .object({
    agents: z.record(field.name, agent).describe('Directors, workers and stewards, by name.'),
    roles: z.record(roleName, role).describe('Role definitions, by name.'),
    playbooks: z.record(playbookFields.title, playbook).describe('Playbooks in Markdown, by title.'),
    budgets: z
      .object({ project: budget, agents: z.record(field.name, budget) })
      .partial()
      .describe('What the project, and each agent by name, may spend.'),
  })
  .partial();

export type Sections = z.output<typeof sections>;

export const sectionSchema = () => jsonSchemaOf(sections);
