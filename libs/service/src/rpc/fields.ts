import { limits, suggest } from '@steward/api';
import { countGlobs, normalizePath } from '@steward/paths';
import { z } from 'zod';

/** Free text of bounded length. NUL is refused because no process can be handed one. */
export function text(max: number) {
  return z
    .string({ error: ({ input }) => (input === undefined ? 'must be given' : 'must be text') })
    .max(max, {
      error: ({ input }) => `has ${(input as string).length} characters; the limit is ${max}`,
      abort: true,
    })
    .refine((value) => !value.includes('\0'), 'must not contain a NUL character');
}

export function requiredText(max: number) {
  return text(max).refine((value) => value.trim() !== '', 'must not be empty');
}

export function oneOf<const Values extends readonly [string, ...string[]]>(values: Values) {
  return z.enum(values, {
    error: ({ input }) => `cannot be "${String(input).slice(0, 100)}". ${suggest(String(input), values)}`,
  });
}

export function list<Item extends z.ZodType>(item: Item, max: number) {
  return z.array(item, 'must be a list').max(max, `has too many items; the limit is ${max}`);
}

export function integer(min: number, max: number) {
  const error = `must be a whole number from ${min} to ${max}`;
  const wrongType = ({ input }: { input: unknown }) =>
    typeof input === 'string' ? `${error}, without quotes` : error;
  return z.number({ error: wrongType }).int({ error }).min(min, error).max(max, error);
}

/** An id or a name to look up. */
export const reference = requiredText(200);
/** A project's name or id, or empty for the only one. */
export const projectReference = text(200);
/** Undefined when the caller sent none. */
export const requestId = text(200).transform((id) => id || undefined);
export const pageSize = integer(0, 2 ** 31).transform((size) =>
  Math.min(size || limits.pageSize, limits.pageSize),
);
/** The page token of a list that has no stored order: how many items came before. */
export const offset = z
  .string()
  .regex(/^\d{0,9}$/, 'is not one that a page gave')
  .transform(Number);
export const commitId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, 'must be a full commit id');

/** Safe as one part of a branch name, a path and a workflow id. */
export const name = z
  .string()
  .regex(
    new RegExp(`^[A-Za-z0-9](?!.*\\.\\.)(?!.*\\.(lock)?$)[\\w.-]{0,${limits.name - 1}}$`),
    `must start with a letter or digit and have at most ${limits.name} letters, digits, "-", "_" and single inner "."`,
  );

/** Safe as one part of a NATS subject too. */
export const clusterName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w-]{0,63}$/,
    'must start with a letter or digit and have at most 64 letters, digits, "-" and "_"',
  );

// The rules of `git check-ref-format --branch`.
const badBranch = /^[-/]|^(@|HEAD)$|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|[/.]$|(^|\/)\.|\.lock(\/|$)/u;
export const branchName = requiredText(250).refine((value) => !badBranch.test(value), {
  error: ({ input }) => `${JSON.stringify(input)} is not a valid branch name`,
});

/** A file, folder or glob of a repository, in its normal form. */
export const path = z.string('must be text').transform((given, context) => {
  const normal = normalizePath(given);
  if (normal.outcome === 'ok') return normal.path;
  context.addIssue(`${JSON.stringify(given.slice(0, 200))} ${normal.problem}`);
  return z.NEVER;
});
export const paths = list(path, limits.files)
  .transform((all) => [...new Set(all)])
  .refine(
    (all) => countGlobs(all) <= limits.globs,
    `has too many globs; the limit is ${limits.globs}, and each choice in braces counts as one. Name their folders instead`,
  );
