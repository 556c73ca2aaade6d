import type { Why } from '@steward/api/task/v1/why';
import { api } from '../api/api';
import { useKept } from '../api/queries';
import { labelOf } from '../parts/badge';
import { Linked } from '../parts/links';

const onItsWay = [
  'starting',
  'working',
  'in_review',
  'queued',
  'testing',
  'landing',
  'importing',
  'scheduled',
  'backing_off',
];

/** Asks once for all of a view's tasks. Returns what gives the answer for one of them, unless that is closed. */
export function useWhy(ids: string[]): (id: string) => Why | undefined {
  const answers = useKept(api.why.explainTasks, ids.length > 0 ? { ids } : undefined).data?.answers;
  return (id) => answers?.find(({ taskId, reason }) => taskId === id && reason !== 'closed');
}

/** For a card or a row. */
export function WhyLine({ why }: { why: Why | undefined }) {
  if (!why) return null;
  return (
    <p className="quiet why clamp" title={`${why.message}\n${why.next}`}>
      <Linked text={why.message} />
    </p>
  );
}

export function WhyBanner({ id }: { id: string }) {
  const why = useWhy([id])(id);
  if (!why) return null;
  return (
    <div className="banner why" data-tone={onItsWay.includes(why.reason) ? 'busy' : 'warn'}>
      <p className="text">
        <strong>{labelOf(why.reason)}.</strong> <Linked text={why.message} />
      </p>
      <code className="next">{why.next}</code>
    </div>
  );
}
