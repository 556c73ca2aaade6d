import {
  beginRetention,
  joinParts,
  nameUser,
  purgeProject,
  removalEndpoint,
  startRelay,
  type Service,
} from '@steward/service';
import { documentIndexes, documentParts } from './documents';
import { errorIndexes, errorParts, resolvedIndex } from './errors';
import { memoryIndexes, memoryParts } from './memories';

const migrations = [memoryIndexes, documentIndexes, errorIndexes, resolvedIndex, beginRetention];

const dependents = [
  { from: 'documents', to: 'documentVersions', by: 'documentId' },
  { from: 'memoryImports', to: 'memoryImportBatches', by: 'importId', key: 'importId' },
];

export const memoryService: Service = {
  name: 'memory',
  requires: [
    'STEWARD_MONGODB_URL',
    'STEWARD_TASK_ADDRESS',
    'STEWARD_AGENT_REGISTRY_ADDRESS',
    'STEWARD_GIT_ADDRESS',
  ],
  migrations,

  async create(runtime) {
    const db = await runtime.database();
    const relay = startRelay(db, ['memories', 'errors'], runtime.bus, runtime);
    const context = { runtime, db, relay, findProject: runtime.projects.find, useName: nameUser(runtime) };
    const removal = removalEndpoint({ purge: ({ projectId }) => purgeProject(db, projectId, dependents) });
    return joinParts([
      memoryParts(context),
      documentParts(context),
      errorParts(context),
      { endpoints: [removal] },
    ]);
  },
};
