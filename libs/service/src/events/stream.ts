export const STREAM = 'STEWARD_EVENTS';
/** NATS may come back without a stream or a consumer, as after a full disk. They are then made again. */
export const REPAIR_MS = 10_000;

export function subject(cluster: string, type: string): string {
  return `steward.events.${cluster}.${type}`;
}
