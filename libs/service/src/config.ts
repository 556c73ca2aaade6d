import { InvalidInputError, nearest } from '@steward/api';
import { parseDuration } from '@steward/duration';
import { z } from 'zod';
import { clusterName } from './rpc/fields';

const DAY_MS = 24 * 3600_000;

const address = z.string().regex(/^\S+:\d+$/, 'must be host:port');
const httpUrl = z.url({ protocol: /^https?$/, error: 'must start with http:// or https://' });
const whole = z.string().regex(/^\d+$/, 'must be a whole number').transform(Number);
const positive = whole.refine((count) => count > 0, 'must be at least 1');
const duration = z
  .string()
  .transform(parseDuration)
  .pipe(z.number('must be a duration, such as 90s, 10m or 30d'));
const retention = z
  .string()
  .transform((text) => (/^for[ -]?ever$/i.test(text) ? Number.MAX_SAFE_INTEGER : parseDuration(text)))
  .pipe(z.number('must be a duration, such as 30d, or "forever"').min(1000, 'must be at least 1s'));
const file = z.string().optional();
const natsUrls = z
  .string()
  .transform((list) => list.split(',').map((url) => (url.includes('://') ? url : `nats://${url}`).trim()))
  .refine((urls) => urls.every((url) => URL.canParse(url)), 'must be URLs such as nats://host:4222')
  .transform((urls) => urls.map((url) => new URL(url)));
const secret = z.string().min(32, 'must have at least 32 characters');

const schema = z.object({
  STEWARD_LISTEN: address,
  STEWARD_HTTP_LISTEN: address,
  STEWARD_METRICS_LISTEN: address.optional(),
  STEWARD_TLS_LISTEN: address.optional(),
  STEWARD_TLS_CERT_FILE: file,
  STEWARD_TLS_KEY_FILE: file,
  STEWARD_MONGODB_URL: z.string().regex(/^mongodb(\+srv)?:\/\//, 'must start with mongodb://'),
  STEWARD_NATS_URL: natsUrls,
  STEWARD_NATS_TOKEN: z.string().optional(),
  STEWARD_NATS_CREDS_FILE: file,
  STEWARD_NATS_CA_FILE: file,
  STEWARD_NATS_CERT_FILE: file,
  STEWARD_NATS_KEY_FILE: file,
  STEWARD_NATS_REPLICAS: positive.default(1),
  STEWARD_TEMPORAL_ADDRESS: address,
  STEWARD_TEMPORAL_NAMESPACE: z.string().default('default'),
  STEWARD_TEMPORAL_UI_URL: httpUrl.optional(),
  STEWARD_TEMPORAL_TLS: z.stringbool('must be true or false').default(false),
  STEWARD_TEMPORAL_API_KEY: z.string().optional(),
  STEWARD_TEMPORAL_TOKEN: z.string().optional(),
  STEWARD_TEMPORAL_CA_FILE: file,
  STEWARD_TEMPORAL_CERT_FILE: file,
  STEWARD_TEMPORAL_KEY_FILE: file,
  STEWARD_TASK_ADDRESS: address,
  STEWARD_AGENT_REGISTRY_ADDRESS: address,
  STEWARD_LOCK_ADDRESS: address,
  STEWARD_MEMORY_ADDRESS: address,
  STEWARD_GIT_ADDRESS: address,
  STEWARD_GIT_HTTP_ADDRESS: address,
  STEWARD_RUNNER_ADDRESS: address,
  STEWARD_GATEWAY_ADDRESS: address,
  STEWARD_CONNECTIONS: positive.refine((count) => count <= 64, 'must be at most 64').default(1),
  STEWARD_PUBLIC_URL: httpUrl.optional(),
  STEWARD_DATA_DIR: z.string(),
  STEWARD_ADMIN_TOKEN: secret,
  STEWARD_SERVICE_TOKEN: secret,
  STEWARD_RUNNER_TOKEN: secret,
  STEWARD_SECRET_KEY: secret,
  STEWARD_CLUSTERS: z
    .string()
    .transform((list) => list.split(',').map((name) => name.trim()))
    .pipe(z.array(clusterName))
    .optional(),
  STEWARD_MIN_FREE_DISK_MB: whole.default(500),
  STEWARD_MIN_FREE_MEMORY_MB: whole.default(200),
  STEWARD_SANDBOX_MEMORY_MB: positive.optional(),
  STEWARD_SANDBOX_PROCESSES: positive.optional(),
  STEWARD_MAX_SESSIONS: positive.optional(),
  STEWARD_DRAIN: duration.refine((ms) => ms <= 7 * DAY_MS, 'must be at most 7d').default(0),
  STEWARD_RATE_LIMIT: whole.default(5000),
  STEWARD_MAX_PUSH_MB: positive.default(2048),
  STEWARD_KEEP_TRANSCRIPTS: retention.optional(),
  STEWARD_KEEP_LOGS: retention.optional(),
  // A run's record is what refuses an event that is delivered again.
  STEWARD_KEEP_RECORDS: retention.refine((ms) => ms >= 14 * DAY_MS, 'must be at least 14d').optional(),
  STEWARD_KEEP_LFS_COPIES: retention.optional(),
  STEWARD_KEEP_EVENTS: retention.optional(),
  STEWARD_ORIGIN_URL: z.string().optional(),
  STEWARD_ORIGIN_TOKEN: z.string().trim().optional(),
  STEWARD_ORIGIN_SSH_KEY: z.string().optional(),
  STEWARD_TOOLS_DIR: z.string().optional(),
  STEWARD_EMBEDDINGS_LOCAL: z.stringbool('must be on or off').default(true),
  STEWARD_EMBEDDINGS_DIR: z.string().optional(),
  STEWARD_EMBEDDINGS_URL: httpUrl.optional(),
  STEWARD_EMBEDDINGS_MODEL: z.string(),
  STEWARD_EMBEDDINGS_KEY: z.string().optional(),
  STEWARD_CHAT_URL: httpUrl.optional(),
  STEWARD_CHAT_MODEL: z.string(),
  STEWARD_CHAT_KEY: z.string().optional(),
  STEWARD_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
});

type Settings = z.output<typeof schema>;
export type SettingName = keyof Settings;

// Read by clients and commands, which may share a shell with a service.
const othersVariables =
  /^STEWARD_(HOME|ADDRESS|TOKEN|CLUSTER|CACHE_DIR|SLOT|BASE_COMMIT|PROMPT_FILE|TASK_(ID|TITLE)|TEST_.*)$/;

export interface Config {
  /** Throws, naming the variable, if it is required and not set. */
  get<Name extends SettingName>(name: Name): Settings[Name];
  has(name: SettingName): boolean;
  /** Gives a value to a setting that is only known once a port has been bound. */
  set(name: SettingName, value: string): void;
}

/** Reads the `STEWARD_*` variables, refusing a malformed or misspelled one. */
export function readConfig(environment: NodeJS.ProcessEnv): Config {
  const values = { ...environment };
  const names = Object.keys(schema.shape) as SettingName[];

  function get<Name extends SettingName>(name: Name): Settings[Name] {
    const value = values[name] === '' ? undefined : values[name];
    const result = schema.shape[name].safeParse(value);
    if (result.success) return result.data as Settings[Name];
    const problem =
      value === undefined ? 'must be set' : `is not valid: ${result.error.issues[0]?.message ?? ''}`;
    throw new InvalidInputError(`${name} ${problem}`, { field: name });
  }

  for (const [name, value] of Object.entries(values)) {
    if (!name.startsWith('STEWARD_') || othersVariables.test(name) || !value) continue;
    const known = names.find((candidate) => candidate === name);
    if (known) get(known);
    else refuseIfMisspelled(name, names);
  }
  return {
    get,
    has: (name) => Boolean(values[name]),
    set(name, value) {
      values[name] = value;
    },
  };
}

// Only a near miss is refused: Kubernetes adds variables of its own, such as STEWARD_GIT_SERVICE_HOST.
function refuseIfMisspelled(name: string, names: string[]): void {
  const meant = nearest(name, names, 2);
  if (meant)
    throw new InvalidInputError(`no setting is called ${name}. Did you mean ${meant}?`, { field: name });
}
