import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { InvalidInputError, suggest } from '@steward/api';
import type { RolePrompt } from '@steward/api/agent_registry/v1/role';
import {
  MAX_FILE_BYTES,
  PROMPT_FOLDERS,
  promptWithContext,
  readOverrides,
  rolePrompt,
  STEWARD_FOCUSES,
} from '@steward/prompts';

const ROLES = ['director', 'worker', 'steward'] as const;

export interface PromptOptions {
  /** A checkout, whose prompt files replace the built-in ones. */
  projectRoot?: string;
  workerMode?: string;
}

export interface AgentPromptOptions extends PromptOptions {
  role: string;
  stewardFocus?: string;
  taskContext?: string;
  additionalInstructions?: string;
}

export interface LoadedPrompt extends RolePrompt {
  /** The last file that replaces a part, from the project's root, or `built-in`. */
  source: string;
}

/** A role's prompt. It needs no stack. */
export function loadRolePrompt(
  role: string,
  focus?: string,
  { projectRoot, workerMode }: PromptOptions = {},
): LoadedPrompt {
  const known = oneOf('role', role, ROLES);
  if (focus) oneOf('focus', focus, known === 'steward' ? STEWARD_FOCUSES : [], 'a steward');
  if (workerMode)
    oneOf('workerMode', workerMode, known === 'worker' ? ['ephemeral', 'persistent'] : [], 'a worker');
  const overrides = projectRoot === undefined ? readOverrides([]) : overridesIn(projectRoot);
  const { prompt, parts } = rolePrompt({ role: known, workerMode, stewardFocus: focus }, overrides);
  const source = parts.findLast((part) => part.source !== 'built-in')?.source ?? 'built-in';
  return { prompt, source, parts, warnings: overrides.warnings };
}

/** A role's prompt, its task and further instructions, as one text. It needs no stack. */
export function buildAgentPrompt(options: AgentPromptOptions): string {
  const { prompt, warnings } = loadRolePrompt(options.role, options.stewardFocus, options);
  for (const warning of warnings) process.emitWarning(warning);
  return promptWithContext(prompt, options.taskContext, options.additionalInstructions);
}

function oneOf<T extends string>(field: string, value: string, known: readonly T[], owner = ''): T {
  const found = known.find((it) => it === value);
  if (found) return found;
  const problem =
    known.length > 0 ? `cannot be "${value}". ${suggest(value, [...known])}` : `is only for ${owner}`;
  throw new InvalidInputError(`${field} ${problem}`, { field });
}

function overridesIn(root: string) {
  const isFolder = (path: string) => existsSync(path) && statSync(path).isDirectory();
  if (!isFolder(root))
    throw new InvalidInputError(`projectRoot is not a folder: ${root}`, { field: 'projectRoot' });
  const entries = PROMPT_FOLDERS.filter((folder) => isFolder(join(root, folder))).flatMap((folder) =>
    readdirSync(join(root, folder), { withFileTypes: true }).map((entry) => ({
      path: `${folder}/${entry.name}`,
      isFile: entry.isFile(),
    })),
  );
  const read = (file: string) => (statSync(file).size > MAX_FILE_BYTES ? undefined : readFileSync(file));
  return readOverrides(
    entries.filter(({ isFile }) => isFile).map(({ path }) => ({ path, content: read(join(root, path)) })),
    entries.filter(({ isFile }) => !isFile).map(({ path }) => path),
  );
}
