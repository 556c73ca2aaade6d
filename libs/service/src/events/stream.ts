export const STREAM = 'STEWARD_EVENTS';

export function subject(cluster: string, type: string): string {
  return `steward.events.${cluster}.${type}`;
}
