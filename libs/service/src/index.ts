export { agentsOf, type NoteActivity } from './access/activity';
export { hashToken } from './access/authenticate';
export { DEFAULT_CLUSTER, hasRole, requireRole, type Caller, type Role } from './access/caller';
export { keyPairOf, readSettingFile } from './access/certificates';
export { activities, asAgentIn, nameUser, relayedCaller, requireOwnName, type UseName } from './access/names';
export { tokenFor } from './access/own-tokens';
export { readConfig, type Config, type SettingName } from './config';
export { cachedByProject, cachedUntil, TTL_MS } from './events/cache';
export { natsOptions } from './events/connection';
export { newEvent, type Event, type EventType } from './events/event';
export type { EventLog, LogExtent } from './events/log';
export { outboxIndex, startRelay, type HasOutbox, type Relay } from './events/outbox';
export { newId, runWorkflowId } from './ids';
export { batchByKey } from './lifecycle/batch';
export { coalesce, coalesceByKey } from './lifecycle/coalesce';
export {
  hostService,
  joinParts,
  migrateService,
  type HostedService,
  type Runtime,
  type Service,
  type ServiceParts,
} from './lifecycle/service';
export { serialByKey } from './lifecycle/serial';
export { createLogger, type Logger } from './log';
export {
  COPY_PROJECTS_MS,
  approvalRulesOf,
  gateCommand,
  scopeOf,
  type FindProject,
  type Projects,
} from './projects';
export { purgeProject, removalEndpoint } from './removal';
export { listenOn, splitAddress } from './rpc/address';
export { channelPool, connectionPool } from './rpc/connections';
export { endpoint, rpc, type Call, type Endpoint } from './rpc/endpoint';
export * as field from './rpc/fields';
export { localServer } from './rpc/local';
export { serviceAt, type Peers } from './rpc/peers';
export { requestKey } from './rpc/requests';
export { validate } from './rpc/validate';
export { createCipher, type Cipher } from './storage/cipher';
export { allOf } from './storage/filters';
export { inReplies, readPage } from './storage/paging';
export { prefixesNear } from './storage/paths';
export { watchWrites, whenChanged } from './storage/changes';
export { inTransaction, isDuplicate } from './storage/database';
export type { Migration } from './storage/migrations';
export {
  beginRetention,
  expireLfsCopies,
  expireRecords,
  expireText,
  missingRecord,
} from './storage/retention';
export { projectMetrics, type ProjectMetrics } from './telemetry/by-project';
export { buckets, counter, gauge, histogram, secondsSince } from './telemetry/metrics';
export { startTelemetry } from './telemetry/start';
export { currentTraceparent, inSpan } from './telemetry/tracing';
