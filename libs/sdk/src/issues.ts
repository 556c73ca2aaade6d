import { present } from '@steward/api';
import type { GetStaleIssuesResponse } from '@steward/api/git/v1/project';
import type { Intake } from '@steward/api/task/v1/issue';
import { SLOW, type Connection } from './connection/connection';

export interface IssueCalls {
  /** The open issues that have the project's `issueLabel` or have been worked on, as of the last look at the forge. */
  getIntake(): Promise<Intake>;
  /** Looks at the forge now, and acts on what it finds. If that fails, the answer has a `problem`. */
  syncIssues(): Promise<Intake>;
  /** Asks the forge for the open issues and pull requests to which nothing has happened for `days`, by default 60. */
  getStaleIssues(options?: { days?: number; exceptLabels?: string[] }): Promise<GetStaleIssuesResponse>;
}

export function issueCalls(api: Connection, project: string): IssueCalls {
  return {
    getIntake: async () => present((await api.issues.getIntake({ project })).intake),
    getStaleIssues: (options) => api.projects.getStaleIssues({ ...options, project }, SLOW),
    syncIssues: async () => present((await api.issues.syncIssues({ project }, SLOW)).intake),
  };
}
