import { present } from '@steward/api';
import type {
  AuditMemoriesResponse,
  Guidance,
  ImportMemoriesResponse,
  ListMemoriesRequest,
  Memory,
  SaveMemoryRequest,
  SearchMemoriesRequest,
  SearchMemoriesResponse,
  SearchStatus,
  SynthesizeMemoriesResponse,
  UpdateMemoryRequest,
} from '@steward/api/memory/v1/memory';
import { SLOW, type Connection } from './connection/connection';
import { readPages } from './connection/pages';
import type { Input } from './input';

type MemoryFilter = Input<ListMemoriesRequest, never, 'pageSize' | 'pageToken'> & { limit?: number };

export interface MemoryCalls {
  /** Stores a memory as `proposed`. Every search that starts after this returns can find it. */
  saveMemory(input: Input<SaveMemoryRequest, 'kind' | 'title'>): Promise<Memory>;
  getMemory(id: string): Promise<Memory>;
  /** Changes the given fields. An agent's token may only edit or archive a proposal that it made. */
  updateMemory(id: string, changes: Input<UpdateMemoryRequest>): Promise<Memory>;
  /** Newest first, and all of them unless `limit` is given. */
  listMemories(filter?: MemoryFilter): Promise<Memory[]>;
  /** The best 10 proposed and approved memories unless told otherwise, with the mode that answered. Pass `nextPageToken` as `pageToken` for more. */
  searchMemories(
    query: string,
    options?: Input<SearchMemoriesRequest, never, 'query'>,
  ): Promise<SearchMemoriesResponse>;
  /** Whether searches go by meaning or only by keywords, and how far the model has come. It needs no project. */
  getSearchStatus(): Promise<SearchStatus>;
  /** What the holder of a task should know, in at most `budget` characters (6,000 by default). */
  getGuidance(taskId: string, options?: { budget?: number }): Promise<Guidance>;
  /** Stores what was learnt on a task as proposed memories, one for each item of a list. */
  submitFeedback(
    taskId: string,
    learnedForAgents: string,
    options?: { requestId?: string },
  ): Promise<Memory[]>;
  /** Stores all of a YAML file's memories or none. Importing the same text again changes nothing. */
  importMemories(yaml: string, options?: { requestId?: string }): Promise<ImportMemoriesResponse>;
  /** Every memory of the project, as YAML that `importMemories` reads. */
  exportMemories(): Promise<string>;
  /** Runs the auditor now. `listMemories({ flagged: true })` gives what it found. */
  auditMemories(): Promise<AuditMemoriesResponse>;
  /** Runs synthesis now, and returns the insights that it proposed. */
  synthesizeMemories(): Promise<SynthesizeMemoriesResponse>;
}

export function memoryCalls(api: Connection, project: string): MemoryCalls {
  return {
    saveMemory: async (input) => present((await api.memories.saveMemory({ project, ...input })).memory),
    getMemory: async (id) => present((await api.memories.getMemory({ id })).memory),
    updateMemory: async (id, changes) =>
      present((await api.memories.updateMemory({ id, ...changes })).memory),
    listMemories: ({ limit, ...filter } = {}) =>
      readPages(
        (position) => api.memories.listMemories({ project, ...filter, ...position }),
        (page) => page.memories,
        limit,
      ),
    searchMemories: (query, options) => api.memories.searchMemories({ project, query, ...options }),
    getSearchStatus: async () => present((await api.memories.getSearchStatus({})).status),
    getGuidance: async (taskId, options) =>
      present((await api.memories.getGuidance({ taskId, ...options })).guidance),
    submitFeedback: async (taskId, learnedForAgents, options) =>
      (await api.memories.submitFeedback({ taskId, learnedForAgents, ...options })).memories,
    importMemories: (yaml, options) => api.memories.importMemories({ project, yaml, ...options }, SLOW),
    async exportMemories() {
      let text = '';
      for await (const { yaml } of api.memories.exportMemories({ project })) text += yaml;
      return text;
    },
    auditMemories: () => api.memories.auditMemories({ project }, SLOW),
    synthesizeMemories: () => api.memories.synthesizeMemories({ project }, SLOW),
  };
}
