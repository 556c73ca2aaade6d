import { useChoice } from '../shell/project';

type Key = string | number | boolean | Date | undefined;

/** What each heading sorts by. */
export type Sorts<Row> = Record<string, (row: Row) => Key>;

export interface Order {
  heading: string;
  descending: boolean;
}

const collator = new Intl.Collator(undefined, { numeric: true });
const isMissing = (key: Key) => key === undefined || key === '';

/** Rows with no value come last either way, and equal ones keep their order. */
export function sorted<Row>(rows: Row[], sorts: Sorts<Row>, order: Order | undefined): Row[] {
  const keyOf = order && sorts[order.heading];
  if (!keyOf) return rows;
  return rows.toSorted((first, second) => {
    const [a, b] = [keyOf(first), keyOf(second)];
    if (isMissing(a) || isMissing(b)) return Number(isMissing(a)) - Number(isMissing(b));
    const difference = typeof a === 'string' ? collator.compare(a, String(b)) : Number(a) - Number(b);
    return order.descending ? -difference : difference;
  });
}

/** The order that the address names. Choosing a heading goes from ascending to descending to the list's own order. */
export function useOrder(headings: string[], name?: string) {
  const [chosen, choose] = useChoice(name ? `${name}.sort` : 'sort');
  const heading = chosen.replace(/^-/, '');
  const order = headings.includes(heading) ? { heading, descending: chosen !== heading } : undefined;
  return {
    headings,
    order,
    sortBy: (next: string) => choose(next !== order?.heading ? next : order.descending ? '' : `-${next}`),
  };
}
