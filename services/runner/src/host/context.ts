import type { Project } from '@steward/api/git/v1/project';
import type { Event, Peers, Runtime } from '@steward/service';
import type { Client } from '@temporalio/client';
import type { Machine } from './machine';
import type { Announcer } from './announce';

/** What a feature has of one cluster. */
export interface Context {
  runtime: Runtime;
  cluster: string;
  peers: Peers;
  /** These two cost no call, and work while the git service is down. */
  getProject: (id: string) => Promise<Project>;
  listProjects: () => Promise<Project[]>;
  temporal: Client;
  machine: Machine;
  announcer: Announcer;
}

export interface FeatureParts {
  /** Functions by name, served on the cluster's task queue. */
  activities?: object;
  /** Likewise, on a task queue that only this runner serves. */
  ownActivities?: object;
  /** One of the cluster's runners gets each event. If this throws, the event comes again, to this feature alone. */
  onEvent?: (event: Event) => Promise<void> | void;
  /** Runs on every runner, at the start and then every 10 seconds. */
  sweep?(): Promise<void>;
}

export type Feature = (context: Context) => FeatureParts;
