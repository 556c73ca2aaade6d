import { keepPreviousData, QueryCache, QueryClient, useQuery } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { isUnreachable, isSignedOut, type Method } from './transport';

export const LIVE_MS = 1500;
export const SLOW_MS = 10_000;
export const VISITOR = ['visitor'];

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      if (isSignedOut(error) && queryKey[0] !== VISITOR[0])
        void queries.invalidateQueries({ queryKey: VISITOR });
    },
  }),
  // The next poll is the retry. And a laptop with no network still reaches its own stack.
  defaultOptions: {
    queries: { retry: false, networkMode: 'always', gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

/**
 * Reads what a view shows, and again and again while the view is seen. Streams would do no better: a browser has
 * six connections to a host, for all of its tabs.
 */
export function useRead<Request, Response>(
  method: Method<Request, Response>,
  request: NoInfer<Request> | undefined,
  everyMs: number | false = LIVE_MS,
  keepsLast = false,
) {
  return useQuery({
    queryKey: [method.path, request],
    queryFn: ({ signal }) => method(request as Request, signal),
    enabled: request !== undefined,
    refetchInterval: ({ state }) => (isUnreachable(state.error) ? LIVE_MS : everyMs),
    placeholderData: keepsLast ? keepPreviousData : undefined,
  });
}

/** As `useRead`, for a request that changes while the view stays. The last answer stands until the next has come. */
export function useKept<Request, Response>(
  method: Method<Request, Response>,
  request: NoInfer<Request> | undefined,
  everyMs = LIVE_MS,
) {
  return useRead(method, request, everyMs, true);
}

const subscribe = (listener: () => void) => queries.getQueryCache().subscribe(() => queueMicrotask(listener));

/** Why some of what is shown cannot be read now, if so. */
export function useOutage(): string | undefined {
  return useSyncExternalStore(
    subscribe,
    () =>
      queries
        .getQueryCache()
        .findAll({ type: 'active' })
        .map(({ state }) => state.error)
        .find(isUnreachable)?.message,
  );
}
