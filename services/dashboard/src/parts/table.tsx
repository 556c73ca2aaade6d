import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useRef, useState, type ReactNode } from 'react';
import { LIVE_MS, SLOW_MS } from '../api/queries';
import type { Method } from '../api/transport';
import { useChoice } from '../shell/project';
import { Loaded } from './page';
import { sorted, useOrder, type Sorts } from './sorting';

const PAGE_SIZE = 50;

interface Look<Row> {
  keyOf: (row: Row, index: number) => string | number;
  /** A heading that starts with `_` is only for screen readers. */
  columns: Record<string, (row: Row) => ReactNode>;
  /** On a phone each row is a block, with this column as its first line. Defaults to the first. */
  main?: string;
  empty: ReactNode;
}

interface Props<Row> extends Look<Row> {
  sorts?: Sorts<Row>;
  /** Tells its order and page from those of another table in the same view. */
  name?: string;
}

/** Rows as they are given. Only for a list that a service sorts; otherwise use `Table` or `PagedTable`. */
export function Rows<Row>({
  rows,
  keyOf,
  columns,
  empty,
  sorting,
  ...look
}: Look<Row> & { rows: Row[]; sorting: ReturnType<typeof useOrder> }) {
  if (rows.length === 0) return empty;
  const { headings, order, sortBy } = sorting;
  const main = look.main ?? Object.keys(columns)[0];
  return (
    <table className="rows">
      <thead>
        <tr>
          {Object.keys(columns).map((heading) => (
            <th
              key={heading}
              aria-sort={
                heading !== order?.heading ? undefined : order.descending ? 'descending' : 'ascending'
              }
            >
              {headings.includes(heading) ? (
                <button
                  className="sort"
                  aria-label={`Sort by ${heading}`}
                  aria-pressed={heading === order?.heading}
                  onClick={() => sortBy(heading)}
                >
                  {heading}
                </button>
              ) : heading.startsWith('_') ? (
                <span className="unseen">{heading.slice(1)}</span>
              ) : (
                heading
              )}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={keyOf(row, index)}>
            {Object.entries(columns).map(([heading, cell]) =>
              heading === main || heading.startsWith('_') ? (
                <td key={heading} className={heading === main ? 'main' : 'end'}>
                  {cell(row)}
                </td>
              ) : (
                <td key={heading} data-label={heading}>
                  {cell(row)}
                </td>
              ),
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/**
 * A whole list, which it sorts and pages. For a list that a service gives in pages, use `PagedTable`.
 *
 *     <Table rows={agents} keyOf={({ id }) => id} columns={{ Name: … }} sorts={{ Name: ({ name }) => name }} empty={…} />
 */
export function Table<Row>({ rows, sorts = {}, name, ...look }: Props<Row> & { rows: Row[] }) {
  const sorting = useOrder(Object.keys(sorts), name);
  const last = Math.max(0, Math.ceil(rows.length / PAGE_SIZE) - 1);
  const page = Math.min(last, Math.max(0, Math.floor(Number(usePage(name).pageToken)) || 0));
  const shown = sorted(rows, sorts, sorting.order).slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  return (
    <>
      <Rows {...look} rows={shown} sorting={sorting} />
      {last > 0 && <Pager name={name} next={page < last ? String(page + 1) : ''} />}
    </>
  );
}

interface PagedProps<Request, Response, Row> extends Props<Row> {
  method: Method<Request, Response>;
  /** Without the page's fields. */
  request: NoInfer<Request>;
  rowsOf: (response: Response) => Row[];
  everyMs?: number;
}

/**
 * A list that a service gives in pages. It reads one page, or all of them while a heading sorts it.
 *
 *     <PagedTable method={api.errors.listErrors} request={{ project }} rowsOf={({ errors }) => errors} … />
 */
export function PagedTable<Request, Response extends { nextPageToken: string }, Row>({
  method,
  request,
  rowsOf,
  everyMs = LIVE_MS,
  ...table
}: PagedProps<Request, Response, Row>) {
  const { order } = useOrder(Object.keys(table.sorts ?? {}), table.name);
  const page = usePage(table.name);
  const query = useQuery({
    queryKey: [method.path, request, order ? 'all' : page],
    queryFn: async ({ signal }) => {
      if (!order) return [await method({ ...request, ...page }, signal)];
      const pages = [await method(request, signal)];
      for (let pageToken; (pageToken = pages.at(-1)?.nextPageToken);)
        pages.push(await method({ ...request, pageToken }, signal));
      return pages;
    },
    refetchInterval: ({ state }) =>
      (state.data?.length ?? 0) > 1 ? Math.max(everyMs, 3 * SLOW_MS) : everyMs,
    // The headings stay, and with them the focus.
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {(pages) => (
        <div className="paged" aria-busy={query.isPlaceholderData || undefined}>
          <Table {...table} rows={pages.flatMap(rowsOf)} />
          {!order && <Pager name={table.name} next={pages.at(-1)?.nextPageToken ?? ''} />}
        </div>
      )}
    </Loaded>
  );
}

const usePageChoice = (name?: string) => useChoice(name ? `${name}.page` : 'page');

/** The fields of a request for the page that the address names. */
export function usePage(name?: string) {
  return { pageSize: PAGE_SIZE, pageToken: usePageChoice(name)[0] };
}

export function Pager({ next, name }: { next: string; name?: string }) {
  const [[page, setPage], pager] = [usePageChoice(name), useRef<HTMLElement>(null)];
  // A token leads only forward, so the way back is known only for pages that were reached from here.
  const [before, setBefore] = useState<Partial<Record<string, string>>>({});
  if (!page && !next) return null;
  function choose(token: string) {
    const list = pager.current?.parentElement;
    if (list && list.getBoundingClientRect().top < 0) list.scrollIntoView();
    setPage(token);
  }
  const previous = page ? before[page] : undefined;
  return (
    <nav ref={pager} className="row pager" aria-label={name ? `Pages of ${name}` : 'Pages'}>
      <button aria-disabled={!page} onClick={() => page && choose('')}>
        First page
      </button>
      {previous && <button onClick={() => choose(previous)}>Previous page</button>}
      <button
        aria-disabled={!next || next === page}
        onClick={() => {
          if (!next || next === page) return;
          setBefore({ ...before, [next]: page });
          choose(next);
        }}
      >
        Next page
      </button>
    </nav>
  );
}
