import type { GetCapacityResponse } from '@steward/api/internal/agent_registry/v1/session';
import {
  requestKey,
  type Caller,
  type FindProject,
  type Logger,
  type NoteActivity,
  type Peers,
  type Projects,
  type UseName,
} from '@steward/service';
import type { TitleVectors } from './similar/meaning';
import type { Store } from './store';

/** What the task service's rules work with. */
export interface Context {
  store: Store;
  peers: (cluster: string) => Peers;
  findProject: FindProject;
  listProjects: Projects['list'];
  projectFlag: Projects['flagFor'];
  /** May be a moment old, so a landing asks for a `fresh` answer. */
  findStewards: (
    cluster: string,
    projectId: string,
    fresh?: 'fresh',
  ) => Promise<GetCapacityResponse & { reviewsOnForge: boolean }>;
  titleVectors: TitleVectors;
  useName: UseName;
  noteActivity: NoteActivity;
  log: Logger;
}

/** Who makes a change, and under which request. */
export interface Actor {
  cluster: string;
  name: string;
  /** Unset for Steward itself. */
  role?: Caller['role'];
  /** From `requestKey`. A record that holds it has had this change already. */
  request?: string;
  runId?: string;
}

export function actorOf(caller: Caller, action: string, requestId: string | undefined): Actor {
  const { cluster, name, role, runId } = caller;
  return { cluster, name, role, runId, request: requestKey(caller, action, requestId) };
}

export function steward(cluster: string): Actor {
  return { cluster, name: 'steward' };
}
