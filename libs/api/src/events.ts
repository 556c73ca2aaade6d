import { suggest } from '@steward/suggest';

/** The events that users' triggers may name, with the fields of their data. */
export const publicEvents = {
  task_created: ['taskId'],
  task_ready: ['taskId'],
  task_completed: ['taskId'],
  task_review_ready: ['taskId', 'target'],
  task_merged: ['taskId', 'target', 'commit'],
  merge_failed: ['taskId', 'target', 'status'],
  task_orphaned: ['taskId'],
  main_branch_updated: ['target', 'commit'],
  error_recorded: ['errorId', 'source', 'taskId'],
};

export type PublicEvent = keyof typeof publicEvents;

export function isPublicEvent(name: string): name is PublicEvent {
  return Object.hasOwn(publicEvents, name);
}

/** Such a name is safe as the end of a NATS subject. */
export function isCustomEvent(name: string): name is `custom.${string}` {
  return /^custom(\.[\w-]+)+$/.test(name);
}

/** Why no event can have this name, as the rest of a sentence about a field. */
export function eventNameProblem(name: string): string | undefined {
  if (isPublicEvent(name) || isCustomEvent(name)) return undefined;
  const hint = name.startsWith('custom')
    ? 'Your own are "custom." and then letters, digits, "-", "_" and single inner ".".'
    : suggest(name, Object.keys(publicEvents));
  return `is not known: no event is called "${name}". ${hint}`;
}
