import type { TaskRecord } from '../tasks/task';

/**
 * Whether a task's commit messages must mention nobody and close nothing. An outsider may have asked for a message,
 * and one task of a goal must not close the issue of all.
 */
export const mustBeInert = ({ issue }: Pick<TaskRecord, 'issue'>): boolean =>
  issue !== undefined && (issue.untrusted || issue.goal);
