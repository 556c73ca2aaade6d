import { metrics, type Counter, type Histogram, type Meter } from '@opentelemetry/api';

export type Labels = Record<string, string>;
/** Does nothing unless metrics are exported. */
export type Instrument = (value: number, labels: Labels) => void;
export type Reading = [value: number, labels: Labels];

/** In seconds. */
export const buckets = {
  calls: [0.005, 0.025, 0.1, 0.5, 2.5, 10],
  work: [0.25, 1, 2.5, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400],
};

let meter: Meter | undefined;

export function enableMetrics(): void {
  meter = metrics.getMeter('steward');
}

export const isMeasured = (): boolean => meter !== undefined;

// Names hold their unit, so that they are the same in Prometheus by either route.

export function histogram(name: string, description: string, explicitBucketBoundaries: number[]): Instrument {
  let made: Histogram | undefined;
  return (value, labels) => {
    made ??= meter?.createHistogram(name, { description, advice: { explicitBucketBoundaries } });
    made?.record(Math.max(0, value), labels);
  };
}

export function counter(name: string, description: string): Instrument {
  let made: Counter | undefined;
  return (value, labels) => (made ??= meter?.createCounter(name, { description }))?.add(value, labels);
}

/** `read` is called at each export. Labels that it gave before and now leaves out read zero. */
export function gauge(name: string, description: string, read: () => Promise<Reading[]>): void {
  const known = new Map<string, Labels>();
  meter?.createObservableGauge(name, { description }).addCallback(async (result) => {
    const values = new Map<string, number>();
    for (const [value, labels] of await read()) {
      const key = JSON.stringify(labels);
      known.set(key, labels);
      values.set(key, value);
    }
    for (const [key, labels] of known) result.observe(values.get(key) ?? 0, labels);
  });
}

export const secondsSince = (time: Date | number): number => (Date.now() - Number(time)) / 1000;
