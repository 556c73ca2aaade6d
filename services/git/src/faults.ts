import { StewardError } from '@steward/api';
import { GitError, suggestsDamage } from '@steward/git';
import type { Endpoint, Logger } from '@steward/service';

/** Tells callers what git said, in place of "an unexpected error". Its words hold no credentials. */
export function namingGitFaults({ service, handlers }: Endpoint, log: Logger): Endpoint {
  function explain(error: unknown): never {
    if (!(error instanceof GitError)) throw error;
    log.error({ err: error }, 'git failed');
    throw suggestsDamage(error.detail)
      ? new StewardError(
          `the project's mirror lacks something that the origin could not give back. "steward project check" names it. ${error.message}`,
          { reason: 'mirror_damaged' },
        )
      : new StewardError(error.message, { reason: 'git_failed' });
  }
  const named = Object.entries(handlers).map(([name, handler]): [string, typeof handler] => [
    name,
    {
      ...handler,
      run(request, call) {
        const result = handler.run(request, call);
        return result instanceof Promise ? result.catch(explain) : result;
      },
    },
  ]);
  return { service, handlers: Object.fromEntries(named) };
}
