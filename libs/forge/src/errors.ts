export class ForgeError extends Error {
  constructor(
    message: string,
    /** 0 if there was no answer. */
    readonly status: number,
    /** The forge's own words. */
    readonly words = '',
  ) {
    super(message);
  }
}

export class RateLimitedError extends ForgeError {
  constructor(readonly until: Date) {
    super(`the forge's rate limit is used up until ${until.toISOString()}`, 429);
  }
}

/** For `catch`: a refusal with one of these statuses gives undefined. */
export const unless =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof ForgeError && statuses.includes(error.status))) throw error;
  };

export type Headers = Record<string, string | number | undefined>;

/** What Octokit throws. */
export type Failure = Error & { response?: { status: number; headers: Headers; data: unknown } };

type Detail = string | { message?: string; resource?: string; field?: string; code?: string };

const WORDS_LENGTH = 1000;

/** The message of a 422 is only "Validation Failed". The cause is in its list of errors. */
export function wordsOf({ message, response }: Failure): string {
  const data = (response?.data ?? {}) as { message?: string; errors?: Detail | Detail[] | null };
  const details = [data.errors ?? []]
    .flat()
    .map((it) =>
      typeof it === 'string'
        ? it
        : (it.message ?? [it.resource, it.field, it.code].filter(Boolean).join(' ')),
    );
  return [data.message ?? message, details.join('; ')].filter(Boolean).join(': ').slice(0, WORDS_LENGTH);
}
