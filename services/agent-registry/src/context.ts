import type { Cipher, FindProject, ProjectMetrics, Runtime } from '@steward/service';
import type { Db } from 'mongodb';
import type { AgentRecord } from './agents/agent';
import type { FindOverrides } from './roles/overrides';
import type { Store } from './store';
import type { Mint } from './tokens/secret';

/** What each of the registry's subjects works with. */
export interface Context {
  runtime: Runtime;
  db: Db;
  store: Store;
  findProject: FindProject;
  findOverrides: FindOverrides;
  metrics: ProjectMetrics;
  mint: Mint;
  cipher: Cipher;
  /** Cancels the runs that are unwanted after a steward's change or removal. Agents do not import runs. */
  cancelRuns: (steward: AgentRecord, after: 'change' | 'removal') => Promise<void>;
}
