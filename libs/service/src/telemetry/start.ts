import { createServer } from 'node:net';
import { hostname } from 'node:os';
import type { Config } from '../config';
import { listenOn, splitAddress } from '../rpc/address';
import { enableMetrics } from './metrics';
import { enableTracing } from './tracing';

/** Where ours differ from the SDK's. */
const DEFAULTS = { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', OTEL_METRIC_EXPORT_INTERVAL: '15000' };

/** Starts whichever exporters the environment asks for. Returns what flushes and stops them. */
export async function startTelemetry(serviceName: string, config: Config): Promise<() => Promise<unknown>> {
  const { env } = process;
  const otlp = (signal: 'TRACES' | 'METRICS') =>
    env.OTEL_SDK_DISABLED !== 'true' &&
    env[`OTEL_${signal}_EXPORTER`] !== 'none' &&
    (env.OTEL_EXPORTER_OTLP_ENDPOINT || env[`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`])
      ? ['otlp']
      : [];
  const listen = config.get('STEWARD_METRICS_LISTEN');
  const [traces, metrics] = [otlp('TRACES'), [...otlp('METRICS'), ...(listen ? ['prometheus'] : [])]];
  // Loading the SDK would slow every start.
  if (traces.length + metrics.length === 0) return () => Promise.resolve();

  // The SDK is set up by the environment. Left to itself, it would export every signal to localhost.
  for (const [name, value] of Object.entries(DEFAULTS)) env[name] ||= value;
  Object.assign(env, listen && (await prometheusSettings(listen)), {
    OTEL_SDK_DISABLED: 'false',
    OTEL_TRACES_EXPORTER: traces.join() || 'none',
    OTEL_METRICS_EXPORTER: metrics.join() || 'none',
    OTEL_LOGS_EXPORTER: 'none',
  });
  const { NodeSDK, resources } = await import('@opentelemetry/sdk-node');
  const sdk = new NodeSDK({
    resource: resources.resourceFromAttributes({
      'service.name': serviceName,
      'service.instance.id': hostname(),
    }),
    resourceDetectors: [resources.envDetector],
  });
  sdk.start();
  if (traces.length > 0) enableTracing();
  if (metrics.length > 0) enableMetrics();
  return () => sdk.shutdown();
}

/** Throws if the address cannot be used, which the SDK would not report. */
async function prometheusSettings(listen: string): Promise<Record<string, string>> {
  const trial = createServer();
  const { host, port } = splitAddress(await listenOn(trial, listen));
  await new Promise((resolve) => trial.close(resolve));
  return { OTEL_EXPORTER_PROMETHEUS_HOST: host, OTEL_EXPORTER_PROMETHEUS_PORT: String(port) };
}
