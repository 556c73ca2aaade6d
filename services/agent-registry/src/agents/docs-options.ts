import { posix } from 'node:path';
import { InvalidInputError, suggest } from '@steward/api';
import type { DocsOptions } from '@steward/api/internal/agent_registry/v1/run';
import { parseDuration } from '@steward/duration';
import { validate } from '@steward/service';
import { z } from 'zod';

const flag = (byDefault: boolean) => z.stringbool('must be true or false').default(byDefault);
const timeoutError = 'must be a duration such as 5s, or milliseconds, of at most 1m';
const countError = 'must be a whole number from 0 to 100';

const options = z.object({
  docsDirectory: z
    .string()
    .transform((path) => posix.normalize(path.replaceAll('\\', '/')).replace(/(?<=.)\/$/, ''))
    .refine((path) => !/^(\/|\.\.(\/|$))/.test(path), 'must be a path inside the repository, such as docs')
    .default('.'),
  scanExternalLinks: flag(false),
  externalLinkTimeout: z
    .string()
    .transform((text) => (/^\d+$/.test(text) ? Number(text) : parseDuration(text)))
    .pipe(z.number(timeoutError).min(100, timeoutError).max(60_000, timeoutError))
    .default(5000),
  allowedHosts: z
    .string()
    .transform((list) => list.split(/[\s,]+/).filter(Boolean))
    .default([]),
  autoFix: flag(true),
  createTasksForComplex: flag(true),
  maxTasks: z
    .string()
    .regex(/^(100|\d\d?)$/, countError)
    .transform(Number)
    .default(10),
});

const inSettings = z.object({ options });

/** A docs steward's options, with their defaults. A fault is refused by name. */
export function docsOptions(given: Record<string, string> = {}): DocsOptions {
  const names = Object.keys(options.shape);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (!unknown) return validate(inSettings, { options: given }).options;
  const field = `options.${unknown}`;
  throw new InvalidInputError(`${field} is no option of a docs steward. ${suggest(unknown, names)}`, {
    field,
  });
}
