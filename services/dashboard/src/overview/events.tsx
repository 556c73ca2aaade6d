import type { WatchedEvent } from '@steward/api/events/v1/watch';
import { useQuery } from '@tanstack/react-query';
import { Fragment } from 'react';
import { api } from '../api/api';
import { LIVE_MS, queries } from '../api/queries';
import { isUnreachable } from '../api/transport';
import { Segments } from '../parts/filters';
import { Linked } from '../parts/links';
import { Empty, Loaded } from '../parts/page';
import { Time } from '../parts/time';
import { useChoice, useProject } from '../shell/project';
import { OverviewPage } from './page';

const BACK_MS = 3600_000;
const KEPT = 200;
const MOST_CALLS_AT_ONCE = 10;
const filters: Partial<Record<string, string[]>> = {
  all: [],
  landings: ['task_merged', 'main_branch_updated'],
  failures: ['merge_failed', 'task_orphaned', 'error_recorded'],
  custom: ['custom.*'],
};

interface Feed {
  /** Newest first. */
  events: WatchedEvent[];
  seen: number;
  cursor?: string;
  more: boolean;
}

/** Polls with a cursor, so a hidden tab or an outage makes it miss nothing. */
function useFeed(project: string, types: string[]) {
  const queryKey = ['events', project, types];
  const query = useQuery({
    queryKey,
    async queryFn({ signal }) {
      let feed = queries.getQueryData<Feed>(queryKey) ?? { events: [], seen: 0, more: true };
      for (let calls = 0; calls === 0 || (feed.more && calls < MOST_CALLS_AT_ONCE); calls++) {
        const start = feed.cursor ? { after: feed.cursor } : { since: new Date(Date.now() - BACK_MS) };
        for (const { events, cursor, more } of await api.events.watchEvents(
          { project, types, once: true, ...start },
          signal,
        ))
          feed = {
            events: [...events.toReversed(), ...feed.events].slice(0, KEPT),
            seen: feed.seen + events.length,
            cursor,
            more,
          };
      }
      return feed;
    },
    refetchInterval: ({ state }) => (state.data?.more && !state.error ? 100 : LIVE_MS),
  });
  return { query, restart: () => void queries.resetQueries({ queryKey }) };
}

export function Events() {
  const { query, restart } = useFeed(useProject(), filters[useChoice('show', 'all')[0]] ?? []);
  return (
    <OverviewPage>
      <div className="row">
        <Segments name="show" label="Events to show" options={Object.keys(filters)} />
        <p className="quiet">
          Live, from an hour back. Programs follow them with <code>steward event watch</code>.
        </p>
      </div>
      <div className="card">
        {query.error && !isUnreachable(query.error) && <button onClick={restart}>Start again</button>}
        <Loaded query={query}>
          {({ events, seen }) => (
            <>
              {seen === 0 && <Empty title="No events yet">They appear here as they happen.</Empty>}
              <ol className="items events" aria-label="Events, newest first">
                {events.map(({ id, type, time, data }) => (
                  <li key={id}>
                    <code>{type}</code>
                    <p className="grow text">
                      {Object.entries(data).map(([name, value]) => (
                        <Fragment key={name}>
                          <span className="quiet">{name}</span> <Linked text={value} />{' '}
                        </Fragment>
                      ))}
                    </p>
                    <span className="quiet">
                      <Time at={time} />
                    </span>
                  </li>
                ))}
              </ol>
              {seen > KEPT && (
                <p className="quiet omitted">
                  These are the newest {KEPT} of {seen.toLocaleString()}.
                </p>
              )}
            </>
          )}
        </Loaded>
      </div>
    </OverviewPage>
  );
}
