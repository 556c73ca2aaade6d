import type { Runtime } from '@steward/service';
import type { Store } from './store';

/** What the lock service's rules work with. */
export interface Context extends Pick<Runtime, 'bus' | 'peers'> {
  store: Store;
  serially: <T>(projectId: string, work: () => Promise<T>) => Promise<T>;
}

export interface Scope {
  cluster: string;
  projectId: string;
}
