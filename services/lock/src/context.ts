import type { Runtime } from '@steward/service';
import type { ChangeLocks } from './change';
import type { Store } from './store';

/** What the lock service's rules work with. */
export interface Context extends Pick<Runtime, 'bus' | 'peers'> {
  store: Store;
  changeLocks: ChangeLocks;
}
