import type { Document } from '@steward/api/memory/v1/document';
import { api } from '../api/api';
import { SLOW_MS } from '../api/queries';
import { Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { Search, Segments } from '../parts/filters';
import { To } from '../parts/links';
import { Empty } from '../parts/page';
import { PagedTable } from '../parts/table';
import { Time } from '../parts/time';
import { useChoice, useProject } from '../shell/project';
import { DocumentForm } from './document';
import { KnowledgePage } from './knowledge';

const HITS = 20;
type Row = Document & { excerpt?: string };

const look = {
  keyOf: ({ id }: Row) => id,
  columns: {
    Title: ({ id, title, excerpt, archived }: Row) => (
      <>
        <To path={['knowledge', 'documents', id]} className="title">
          {title}
        </To>{' '}
        {archived && <Badge state="archived" />}
        <p className="quiet">{excerpt}</p>
      </>
    ),
    Category: ({ category }: Row) => category,
    Version: ({ version }: Row) => version,
    Updated: ({ updatedAt, updatedBy }: Row) => (
      <span>
        <Time at={updatedAt} /> by {updatedBy}
      </span>
    ),
  },
  sorts: {
    Title: ({ title }: Row) => title,
    Category: ({ category }: Row) => category,
    Version: ({ version }: Row) => version,
    Updated: ({ updatedAt }: Row) => updatedAt,
  },
};

export function Documents() {
  const [project, query, [show]] = [useProject(), useChoice('q')[0].trim(), useChoice('show')];
  return (
    <KnowledgePage
      actions={
        <Opener label="New document" needs="agent" primary>
          {(close) => <DocumentForm onClose={close} />}
        </Opener>
      }
    >
      <div className="row">
        <Search label="Search documents" />
        {!query && <Segments name="show" label="Which" options={['in_use', 'with_archived']} />}
      </div>
      <div className="card">
        {query ? (
          <PagedTable
            {...look}
            key="found"
            method={api.documents.searchDocuments}
            request={{ project, query, limit: HITS }}
            rowsOf={({ hits }) =>
              hits.flatMap(({ document, excerpt }): Row[] => (document ? [{ ...document, excerpt }] : []))
            }
            everyMs={SLOW_MS}
            empty={
              <Empty title="No document matches">Try other words. Archived documents are not searched.</Empty>
            }
          />
        ) : (
          <PagedTable
            {...look}
            key="listed"
            method={api.documents.listDocuments}
            request={{ project, withArchived: show !== '' }}
            rowsOf={({ documents }): Row[] => documents}
            empty={
              <Empty title="No documents here">
                Specifications and runbooks that agents and people share are kept here, with every version.
              </Empty>
            }
          />
        )}
      </div>
    </KnowledgePage>
  );
}
