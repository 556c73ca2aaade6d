import { beginRetention, joinParts, nameUser, startRelay, type Service } from '@steward/service';
import { documentIndexes, documentParts } from './documents';
import { errorIndexes, errorParts, resolvedIndex } from './errors';
import { memoryIndexes, memoryParts } from './memories';

const migrations = [memoryIndexes, documentIndexes, errorIndexes, resolvedIndex, beginRetention];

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
    return joinParts([memoryParts(context), documentParts(context), errorParts(context)]);
  },
};
