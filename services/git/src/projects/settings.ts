import { InvalidInputError, limits, NotFoundError, suggest } from '@steward/api';
import { forgeKinds, locate } from '@steward/forge';
import { field, type Cipher } from '@steward/service';
import { z } from 'zod';
import { templateProblem } from '../chain/template';
import {
  fileContent,
  filePath,
  variableName,
  variableValue,
  withoutValue,
  withValue,
} from '../secrets/vault';
import { keepBranchOf, type ProjectRecord } from './project';

const HOUR_MS = 3600_000;
const MOST_ITEMS = 200;

export const identity = field
  .requiredText(200)
  .refine((text) => !/[<>\p{Cc}]/u.test(text), 'must not contain "<", ">" or a control character')
  .refine((text) => /[\p{L}\p{N}]/u.test(text), 'must contain a letter or a digit')
  .transform((text) => text.trim());
const identityOrNone = z
  .preprocess((text) => (text === '' ? null : text), identity.nullable())
  .transform((text) => text ?? '');
const commitTemplate = field.text(limits.note).superRefine((text, context) => {
  const message = templateProblem(text);
  if (message) context.addIssue({ code: 'custom', message });
});
const glob = field
  .requiredText(1000)
  .transform((text) => text.replace(/^(\.?\/)+|\/+$/g, ''))
  .refine(
    (text) => text !== '' && !text.startsWith('!') && !text.split('/').includes('..'),
    'must be a path or a glob inside the repository, and not start with "!"',
  );
const branchGlob = field
  .requiredText(250)
  .transform((text) =>
    text
      .trim()
      .replace(/^refs\/heads\//, '')
      .replace(/\/$/, '/**'),
  )
  .refine(
    (text) => /^[^!/ ][^ ]*$/.test(text),
    'must be the name of a branch or a glob, with no space and no "!" or "/" at its start',
  );

export const settingsChange = z
  .object({
    name: field.name,
    origin: field.requiredText(4096),
    target: field.branchName,
    test: field.requiredText(limits.note),
    testTimeoutMs: field.integer(100, 24 * HOUR_MS),
    setup: field.text(limits.note),
    env: z.record(variableName, variableValue),
    removeEnv: field.list(field.reference, MOST_ITEMS),
    copy: z.record(filePath, fileContent),
    removeCopy: field.list(filePath, MOST_ITEMS),
    exclusiveGate: z.boolean(),
    strategy: field.oneOf(['squash', 'merge', 'rebase']),
    commitTemplate,
    authorName: identityOrNone,
    authorEmail: identityOrNone,
    batch: field.integer(0, 100_000),
    land: field.oneOf(['push', 'pull-request']),
    forge: field.oneOf(forgeKinds),
    forgeGate: z.boolean(),
    autoMerge: z.boolean(),
    protect: field.list(glob, MOST_ITEMS),
    removeProtect: field.list(glob, MOST_ITEMS),
    guardGate: z.boolean(),
    push: z.boolean(),
    removeWorktree: z.boolean(),
    deleteBranch: z.boolean(),
    keepBranch: field.list(branchGlob, MOST_ITEMS),
    removeKeepBranch: field.list(branchGlob, MOST_ITEMS),
    sandbox: z.boolean(),
    leaseMs: field.integer(100, 7 * 24 * HOUR_MS),
    stuckAfterMs: field.integer(100, 365 * 24 * HOUR_MS),
    stuckMergeAfterMs: field.integer(100, 365 * 24 * HOUR_MS),
    committerName: identity,
    committerEmail: identity,
    signingKey: field
      .text(4096)
      .refine((key) => !key.includes('PRIVATE KEY'), "must be a key's id or path, not the key"),
    signingFormat: field.oneOf(['openpgp', 'ssh', 'x509']),
    paused: z.boolean(),
  })
  .partial()
  .default({});

export type SettingsChange = z.output<typeof settingsChange>;

export function applySettings(cipher: Cipher, project: ProjectRecord, change: SettingsChange): ProjectRecord {
  const {
    env = {},
    removeEnv = [],
    copy = {},
    removeCopy = [],
    protect = [],
    removeProtect = [],
    keepBranch = [],
    removeKeepBranch = [],
    ...plain
  } = change;
  const given = Object.entries<unknown>(plain).filter(
    ([name, value]) => name !== 'origin' && value !== undefined,
  );
  const settings = {
    ...project.settings,
    ...Object.fromEntries(given),
    protect: changeGlobs('protect', project.settings.protect, protect, removeProtect),
    keepBranch: changeGlobs('keepBranch', keepBranchOf(project.settings), keepBranch, removeKeepBranch),
  };
  let result = { ...project, settings };
  requireWayToLand(result);
  for (const name of new Set(removeEnv)) result = withoutValue(result, 'env', name);
  for (const name of new Set(removeCopy)) result = withoutValue(result, 'copy', name);
  for (const [name, value] of Object.entries(env))
    result = withValue(cipher, result, { kind: 'env', name }, value);
  for (const [name, value] of Object.entries(copy))
    result = withValue(cipher, result, { kind: 'copy', name }, value);
  return result;
}

function requireWayToLand({ origin, settings: { land, forgeGate, push, test } }: ProjectRecord): void {
  const isPulled = land === 'pull-request';
  const problems = {
    land:
      isPulled && !locate(origin) && `--land pull-request needs an origin on a forge, and this is ${origin}`,
    push:
      isPulled &&
      !push &&
      '--no-push cannot go with --land pull-request. Require a review on the forge instead.',
    forgeGate:
      forgeGate === true &&
      !isPulled &&
      '--forge-gate needs --land pull-request, or nothing would be tested. Give --no-forge-gate to land by a push.',
    test: !forgeGate && !test && 'the project has no gate of its own. Give one with --test "<command>".',
  };
  for (const [name, problem] of Object.entries(problems))
    if (problem) throw new InvalidInputError(problem, { field: name });
}

const globLists = {
  protect: { absent: 'is not protected', removal: 'removeProtect' },
  keepBranch: { absent: 'is not among the branches to keep', removal: 'removeKeepBranch' },
};

function changeGlobs(
  list: keyof typeof globLists,
  globs: string[],
  added: string[],
  removed: string[],
): string[] {
  const { absent, removal } = globLists[list];
  const unknown = removed.find((text) => !globs.includes(text));
  if (unknown) {
    throw new NotFoundError(`"${unknown}" ${absent}. ${suggest(unknown, globs)}`, {
      field: removal,
    });
  }
  const result = [...new Set([...globs.filter((text) => !removed.includes(text)), ...added])];
  if (result.length <= MOST_ITEMS) return result;
  throw new InvalidInputError(`${list} has too many items; the limit is ${MOST_ITEMS}`, { field: list });
}
