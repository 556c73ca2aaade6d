import { status } from '@grpc/grpc-js';
import { keyPairOf, readSettingFile, type Config, type Runtime } from '@steward/service';
import { Client, isGrpcServiceError, WorkflowNotFoundError, type WorkflowHandle } from '@temporalio/client';
import {
  DefaultLogger,
  NativeConnection,
  Runtime as TemporalRuntime,
  type NativeConnectionOptions,
} from '@temporalio/worker';
import { searchAttributes } from './workflows';

export type Temporal = Awaited<ReturnType<typeof connectTemporal>>;

const KEYWORD = 2;
const KEPT_FROM_US = [status.PERMISSION_DENIED, status.UNIMPLEMENTED];
const CALL_TIMEOUT_MS = 5000;

export async function connectTemporal(runtime: Runtime) {
  const { config, log } = runtime;
  TemporalRuntime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta }) => {
      // The worker on a runner's own task queue is meant to have none.
      if (message.startsWith('No workflows registered')) return;
      const { error: err, taskToken, ...fields }: Record<string, unknown> = meta ?? {};
      log[level === 'ERROR' ? 'error' : 'warn']({ ...fields, err }, message);
    }),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  const options = connectionOptions(config);
  const namespace = config.get('STEWARD_TEMPORAL_NAMESPACE');
  const connection = await runtime.waitFor('Temporal', () => NativeConnection.connect(options));
  runtime.onStop(() => connection.close());
  const client = new Client({ connection, namespace });
  runtime.addCheck('Temporal', () => promptly(client, () => connection.workflowService.getSystemInfo({})));
  await runtime.waitFor("Temporal's search attributes", () =>
    addSearchAttributes(connection, namespace).catch((err: unknown) => {
      // Temporal Cloud and most authorizers keep the operator service from workers.
      if (!isGrpcServiceError(err) || !KEPT_FROM_US.includes(err.code)) throw err;
      const names = Object.values(searchAttributes).map(({ name }) => name);
      log.warn({ err }, `the namespace must have the Keyword search attributes ${names.join(', ')}`);
    }),
  );
  return { client, connection };
}

function connectionOptions(config: Config): NativeConnectionOptions {
  const apiKey = config.get('STEWARD_TEMPORAL_API_KEY');
  const ca = readSettingFile(config, 'STEWARD_TEMPORAL_CA_FILE');
  const pair = keyPairOf(config, 'STEWARD_TEMPORAL');
  const needsTls = config.get('STEWARD_TEMPORAL_TLS') || (apiKey ?? ca ?? pair) !== undefined;
  return {
    address: config.get('STEWARD_TEMPORAL_ADDRESS'),
    apiKey: apiKey ?? config.get('STEWARD_TEMPORAL_TOKEN'),
    tls: needsTls && {
      serverRootCACertificate: ca,
      clientCertPair: pair && { crt: pair.cert, key: pair.key },
    },
  };
}

/** Without a deadline, a call to Temporal waits out an outage. */
export function promptly<T>(client: Client, call: () => Promise<T>): Promise<T> {
  return client.withDeadline(Date.now() + CALL_TIMEOUT_MS, call);
}

/** Undefined if there is no such workflow, or if the call needs it to be open and it has closed. */
export function withWorkflow<T>(
  client: Client,
  id: string,
  call: (handle: WorkflowHandle) => Promise<T>,
  runId?: string,
) {
  return promptly(client, () => call(client.workflow.getHandle(id, runId))).catch((error: unknown) => {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  });
}

export async function isOpen(client: Client, id: string): Promise<boolean> {
  return (await withWorkflow(client, id, (it) => it.describe()))?.status.name === 'RUNNING';
}

/** Ends a workflow of a kind that no runner has any more. */
export function endOutdated(client: Client, id: string, runId?: string): Promise<unknown> {
  return withWorkflow(client, id, (it) => it.terminate('It starts again from its record.'), runId);
}

async function addSearchAttributes({ operatorService }: NativeConnection, namespace: string): Promise<void> {
  const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
  const missing = Object.values(searchAttributes).filter(({ name }) => !(name in customAttributes));
  if (missing.length === 0) return;
  await operatorService.addSearchAttributes({
    namespace,
    searchAttributes: Object.fromEntries(missing.map(({ name }) => [name, KEYWORD])),
  });
}
