import { present } from '@steward/api';
import type {
  CreateDocumentRequest,
  Document,
  DocumentHit,
  UpdateDocumentRequest,
} from '@steward/api/memory/v1/document';
import type { Connection } from './connection/connection';
import { readPages } from './connection/pages';
import type { Input } from './input';

/** In one answer. */
const MOST_HITS = 100;

/** A `document` is an id, or a title in any letter case. */
export interface DocumentCalls {
  /** Fails with `AlreadyExistsError` if the project has one of that title. The category defaults to `general`. */
  createDocument(input: Input<CreateDocumentRequest, 'title' | 'content'>): Promise<Document>;
  /**
   * Stores a new version, unless nothing changes. Refused with `version_changed` if `baseVersion` is given
   * and is not the newest, and with `archived`. Only an operator may set `archived`.
   */
  updateDocument(
    document: string,
    changes: Input<UpdateDocumentRequest, never, 'document'>,
  ): Promise<Document>;
  /** The newest version, unless one is named. */
  getDocument(document: string, options?: { version?: number }): Promise<Document>;
  /** By category and then title. Complete unless there is a `limit`. */
  listDocuments(options?: {
    withContent?: boolean;
    withArchived?: boolean;
    limit?: number;
  }): Promise<Document[]>;
  /** Oldest first, without their content. */
  listDocumentVersions(document: string): Promise<Document[]>;
  /** The best 10, or as many as `limit`. The query is words, with no operators. */
  searchDocuments(query: string, options?: { limit?: number }): Promise<DocumentHit[]>;
}

export function documentCalls(api: Connection, project: string): DocumentCalls {
  return {
    createDocument: async (input) =>
      present((await api.documents.createDocument({ project, ...input })).document),
    updateDocument: async (document, changes) =>
      present((await api.documents.updateDocument({ project, ...changes, document })).document),
    getDocument: async (document, options) =>
      present((await api.documents.getDocument({ project, ...options, document })).document),
    listDocuments: ({ limit, ...options } = {}) =>
      readPages(
        (position) => api.documents.listDocuments({ project, ...options, ...position }),
        (page) => page.documents,
        limit,
      ),
    listDocumentVersions: async (document) =>
      (await api.documents.listDocumentVersions({ project, document })).versions,
    searchDocuments: (query, { limit = 10 } = {}) =>
      readPages(
        ({ pageToken }) =>
          api.documents.searchDocuments({ project, query, limit: Math.min(limit, MOST_HITS), pageToken }),
        (page) => page.hits,
        limit,
      ),
  };
}
