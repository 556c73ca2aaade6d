import type { Amount, Digest } from '@steward/api/agent_registry/v1/digest';
import { describeAmount } from '@steward/api/digest';
import { api } from '../api/api';
import { useKept } from '../api/queries';
import { duration } from '../parts/time';
import { useProject } from '../shell/project';
import { Chart } from './chart';

export const EVERY_MS = 5000;

export interface Range {
  /** Before the present one. */
  periods: number;
  periodMs: number;
  labels: Intl.DateTimeFormatOptions;
}

const dollars = (usd: number) => describeAmount({ usd, partial: false });
const priced = (amount?: Amount) => ({
  value: amount?.usd,
  text: amount?.partial ? describeAmount(amount) : undefined,
});

export function Trends({ digest: { periods, cost }, range }: { digest: Digest; range: Range }) {
  const request = { project: useProject(), periods: range.periods + 1, periodMs: range.periodMs };
  const queue = useKept(api.tasks.getTaskStats, request, EVERY_MS).data?.periods ?? [];
  const points = <T extends { start?: Date }>(
    all: T[],
    pick: (period: T) => { value?: number; text?: string },
  ) =>
    all.map((period) => ({
      label: period.start?.toLocaleString(undefined, range.labels) ?? '',
      ...pick(period),
    }));
  const latest = queue.findLast(({ timeToLandMs }) => timeToLandMs !== undefined)?.timeToLandMs;
  return (
    <div className="charts">
      <Chart
        title="Throughput"
        headline={String(cost?.landed ?? 0)}
        caption="landed"
        points={points(periods, (it) => ({ value: it.landed }))}
        format={String}
      />
      <Chart
        title="Failures"
        headline={String(periods.reduce((sum, it) => sum + it.failures, 0))}
        caption="in all"
        points={points(periods, (it) => ({ value: it.failures }))}
        format={String}
      />
      <Chart
        title="Time to land"
        headline={latest === undefined ? '–' : duration(latest)}
        caption="latest median"
        points={points(queue, (it) => ({ value: it.timeToLandMs }))}
        format={duration}
      />
      <Chart
        title="Cost"
        headline={describeAmount(cost?.spent)}
        caption="spent"
        points={points(periods, (it) => priced(it.spent))}
        format={dollars}
      />
      <Chart
        title="Cost per landed change"
        headline={describeAmount(cost?.perLanded)}
        caption="on average"
        points={points(periods, (it) => priced(it.perLanded))}
        format={dollars}
      />
      <Chart
        title="Queue depth"
        headline={String(Math.max(0, ...queue.map((it) => it.queueDepth)))}
        caption="at most"
        points={points(queue, (it) => ({ value: it.queueDepth }))}
        format={String}
      />
    </div>
  );
}
