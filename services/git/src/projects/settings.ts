import { isAbsolute, resolve } from 'node:path';
import { InvalidInputError, limits, NotFoundError, suggest } from '@steward/api';
import { forgeKinds, locate } from '@steward/forge';
import { ANY_HOST, formatHost, isLoopback, parseHost } from '@steward/process';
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
import { keepBranchOf, sandboxOf, type ProjectRecord } from './project';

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
const globOrNone = z
  .preprocess((text) => (text === '' ? null : text), glob.nullable())
  .transform((text) => text ?? '');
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
const host = field.requiredText(1000).transform((text, context) => {
  if (text.trim() === ANY_HOST) return ANY_HOST;
  const parsed = parseHost(text);
  if (parsed && (parsed.port !== undefined || !isLoopback(parsed.name))) return formatHost(parsed);
  const message = parsed
    ? `needs a port, as in ${formatHost({ ...parsed, port: 5432 })}, since the rest of loopback is the sandbox's own`
    : 'must be one host, such as example.com, example.com:8080 or *.example.com, or * for all';
  context.addIssue({ code: 'custom', message });
  return z.NEVER;
});
const issueLabel = field
  .text(50)
  .transform((text) => text.trim())
  .refine((text) => !/[,\p{Cc}]/u.test(text), 'must be one label, with no comma or line break');
const runnerPath = field
  .requiredText(4096)
  .refine((path) => isAbsolute(path), 'must be an absolute path')
  .transform((path) => resolve(path))
  .refine((path) => path !== '/', 'must not be the whole file system. Give --no-sandbox for that');

export const settingsChange = z
  .object({
    name: field.name,
    origin: field.requiredText(4096),
    target: field.branchName,
    test: field.requiredText(limits.note),
    testTimeoutMs: field.integer(100, 24 * HOUR_MS),
    retest: field.text(limits.note).transform((text) => (text.trim() === '' ? '' : text)),
    testReport: globOrNone,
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
    review: field.oneOf(['steward', 'forge']),
    mergeLabel: field.text(100).transform((text) => text.trim()),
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
    allowHost: field.list(host, MOST_ITEMS),
    removeAllowHost: field.list(host, MOST_ITEMS),
    allowRead: field.list(runnerPath, MOST_ITEMS),
    removeAllowRead: field.list(runnerPath, MOST_ITEMS),
    allowWrite: field.list(runnerPath, MOST_ITEMS),
    removeAllowWrite: field.list(runnerPath, MOST_ITEMS),
    issueLabel,
    issuesAs: field.oneOf(['tasks', 'goals']),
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
  const { env = {}, removeEnv = [], copy = {}, removeCopy = [], ...rest } = change;
  const notStored = ['origin', ...Object.values(lists).map(({ removal }) => removal)];
  const given = Object.entries<unknown>(rest).filter(
    ([name, value]) => !notStored.includes(name) && value !== undefined,
  );
  const before = {
    ...project.settings,
    ...sandboxOf(project.settings),
    keepBranch: keepBranchOf(project.settings),
  };
  const changedLists = (Object.keys(lists) as List[]).map((list) => [
    list,
    changeList(list, before[list], change),
  ]);
  const settings = {
    ...project.settings,
    ...Object.fromEntries(given),
    ...(Object.fromEntries(changedLists) as Record<List, string[]>),
  };
  let result = { ...project, settings };
  requireWayToLand(result);
  requireTracker(result);
  for (const name of new Set(removeEnv)) result = withoutValue(result, 'env', name);
  for (const name of new Set(removeCopy)) result = withoutValue(result, 'copy', name);
  for (const [name, value] of Object.entries(env))
    result = withValue(cipher, result, { kind: 'env', name }, value);
  for (const [name, value] of Object.entries(copy))
    result = withValue(cipher, result, { kind: 'copy', name }, value);
  return result;
}

function requireWayToLand({ origin, settings }: ProjectRecord): void {
  const { land, forgeGate, push, test, review, mergeLabel } = settings;
  const isPulled = land === 'pull-request';
  const needsForge = (flag: string) =>
    locate(origin)
      ? !push && `--no-push cannot go with ${flag}, since a pull request cannot be merged in the mirror`
      : `${flag} needs an origin on a forge, and this is ${origin}`;
  const problems = {
    review: review === 'forge' && needsForge('--review forge'),
    mergeLabel: mergeLabel && needsForge('--merge-label'),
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

function requireTracker({ origin, settings }: ProjectRecord): void {
  if (!settings.issueLabel || locate(origin)) return;
  throw new InvalidInputError(`--issue-label needs an origin on a forge, and this is ${origin}`, {
    field: 'issueLabel',
  });
}

const lists = {
  protect: { absent: 'is not protected', removal: 'removeProtect' },
  keepBranch: { absent: 'is not among the branches to keep', removal: 'removeKeepBranch' },
  allowHost: { absent: 'is not among the allowed hosts', removal: 'removeAllowHost' },
  allowRead: { absent: 'is not among the paths that may be read', removal: 'removeAllowRead' },
  allowWrite: { absent: 'is not among the paths that may be written', removal: 'removeAllowWrite' },
} as const;

type List = keyof typeof lists;

function changeList(list: List, items: string[], change: SettingsChange): string[] {
  const { absent, removal } = lists[list];
  const [added = [], removed = []] = [change[list], change[removal]];
  const unknown = removed.find((text) => !items.includes(text));
  if (unknown)
    throw new NotFoundError(`"${unknown}" ${absent}. ${suggest(unknown, items)}`, { field: removal });
  const result = [...new Set([...items.filter((text) => !removed.includes(text)), ...added])];
  if (result.length <= MOST_ITEMS) return result;
  throw new InvalidInputError(`${list} has too many items; the limit is ${MOST_ITEMS}`, { field: list });
}
