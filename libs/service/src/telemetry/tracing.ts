import {
  context,
  propagation,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  type Attributes,
  type SpanKind,
} from '@opentelemetry/api';

export interface SpanOptions {
  /** A W3C `traceparent` to continue. Defaults to the active span. */
  parent?: string;
  kind?: SpanKind;
  attributes?: Attributes;
  startTime?: Date;
}

let enabled = false;

export function enableTracing(): void {
  enabled = true;
}

/** The active span as a W3C `traceparent`, to store with a record or pass to a workflow. */
export function currentTraceparent(): string | undefined {
  if (!enabled) return undefined;
  const carrier: { traceparent?: string } = {};
  propagation.inject(context.active(), carrier);
  return carrier.traceparent;
}

export function inSpan<T>(
  name: string,
  { parent, ...options }: SpanOptions,
  work: () => Promise<T>,
): Promise<T> {
  if (!enabled) return work();
  const from = parent ? propagation.extract(ROOT_CONTEXT, { traceparent: parent }) : context.active();
  return trace.getTracer('steward').startActiveSpan(name, options, from, async (span) => {
    try {
      return await work();
    } catch (error) {
      // The name alone: a message may quote a command's output.
      span.setStatus({
        code: SpanStatusCode.ERROR,
        message: error instanceof Error ? error.name : undefined,
      });
      throw error;
    } finally {
      span.end();
    }
  });
}

/** Runs shared background work outside the trace of whoever happened to wake it. */
export function outsideTrace<T>(work: () => T): T {
  return context.with(ROOT_CONTEXT, work);
}
