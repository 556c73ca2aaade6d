import { among, recordsOf, type ListCall } from './model';
import { type World } from './world';

export function memoryCalls(world: World): Record<string, ListCall> {
  const { read, newestFirst } = recordsOf(world);
  const memories = newestFirst(read('memory', 'memories', (it) => it.createdAt));
  const documents = read(
    'memory',
    'documents',
    (it) => it.category,
    (it) => it.title,
  );
  const kinds = [['bug'], ['warning', 'pattern']];
  const memoryStatuses = [['approved'], ['proposed', 'rejected']];

  return {
    'MemoryService.listMemories': {
      records: memories,
      filters: { statuses: memoryStatuses, kinds, flagged: [true] },
      keeps: (memory, query) =>
        among(query.statuses, memory.status) &&
        among(query.kinds, memory.kind) &&
        (!query.flagged || memory.flags.length > 0),
      cli: {
        command: 'memory list',
        flags: { statuses: '--status', kinds: '--kind', flagged: '--flagged', limit: '--limit' },
      },
    },
    'MemoryService.searchMemories': {
      records: memories,
      unordered: true,
      given: { query: '', scopePath: 'docs', limit: 50 },
      filters: { query: ['heron', 'walrus'], scopePath: ['src/cart'], statuses: memoryStatuses, kinds },
      keeps: (memory, { query, scopePath, statuses = ['proposed', 'approved'], kinds: wanted }) =>
        (query ? memory.title.includes(query) : memory.scopePath === scopePath) &&
        among(statuses, memory.status) &&
        among(wanted, memory.kind),
      ofItem: (hit) => (hit.memory ?? hit).id,
      sdk: (steward, { query, ...options }) => steward.searchMemories(query, options),
      cli: {
        command: 'memory search',
        flags: {
          query: (word) => (word ? [word] : []),
          scopePath: '--scope',
          statuses: '--status',
          kinds: '--kind',
          limit: '--limit',
        },
      },
      mcp: {
        tool: 'acs_search_memories',
        fields: ['query', 'scopePath', 'kinds'],
        args: ({ scopePath, ...rest }) => ({ ...rest, scope_path: scopePath }),
        ids: (result) => result.memories.map((it) => it.memory_id),
      },
    },
    'ErrorService.listErrors': {
      records: newestFirst(read('memory', 'errors', (it) => it.lastSeenAt)),
      filters: { statuses: [['open'], ['acknowledged', 'resolved']] },
      keeps: (error, { statuses }) => among(statuses, error.status),
      cli: { command: 'error list', flags: { statuses: '--status', limit: '--limit' } },
    },
    'DocumentService.listDocuments': {
      records: documents,
      filters: { withArchived: [true], withContent: [true] },
      keeps: (document, { withArchived }) => withArchived ?? !document.archived,
      ofRecord: ({ _id, content }, { withContent }) => [_id, withContent ? content : null],
      ofItem: ({ id, content = null }) => [id, content],
      cli: { command: 'document list', flags: { withArchived: '--all', limit: '--limit' } },
    },
    'DocumentService.listDocumentVersions': {
      records: async () => (await documents()).flatMap((it) => [1, 2].map((version) => ({ ...it, version }))),
      given: { document: 'Page 0' },
      filters: { document: ['Page 2'] },
      keeps: ({ title }, { document }) => title === document,
      ofRecord: ({ _id, version }) => [_id, version],
      ofItem: ({ id, version }) => [id, version],
      sdk: (steward, { document }) => steward.listDocumentVersions(document),
    },
    'DocumentService.searchDocuments': {
      records: documents,
      unordered: true,
      given: { query: 'walrus', limit: 50 },
      filters: { query: ['heron', 'ero', 'Empty'] },
      keeps: ({ archived, content }, { query }) => !archived && content.includes(query),
      ofItem: ({ document }) => document.id,
      sdk: (steward, { query, ...options }) => steward.searchDocuments(query, options),
      cli: { command: 'document search', flags: { query: (word) => [word], limit: '--limit' } },
      mcp: {
        tool: 'acs_search_documents',
        fields: ['query'],
        args: (query) => query,
        ids: (result) => result.documents.map((it) => it.document_id),
      },
    },
  };
}
