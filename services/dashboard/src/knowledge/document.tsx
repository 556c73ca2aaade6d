import type { Document } from '@steward/api/memory/v1/document';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useNavigate, useParams } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Badge } from '../parts/badge';
import { Field, type Values } from '../parts/field';
import { download } from '../parts/download';
import { FormDialog, type Submission } from '../parts/form';
import { To } from '../parts/links';
import { Markdown } from '../parts/markdown';
import { Card, Loaded, Page } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { Conflict, editsOn } from '../parts/versions';
import { useAddress, useChoice, useProject } from '../shell/project';

export function DocumentForm({ document, onClose }: { document?: Document; onClose: () => void }) {
  const [project, address, navigate] = [useProject(), useAddress(), useNavigate()];
  const { id, title, category, content, version = 0, updatedBy: by = '' } = document ?? {};
  const [initial, newest] = [
    { title, category, content },
    { version, by },
  ];
  async function save(_: Values, submission: Submission) {
    const fields = { ...editsOn(newest, initial, submission), project, requestId: submission.requestId };
    const saved = await (id
      ? api.documents.updateDocument({ ...fields, document: id, baseVersion: version })
      : api.documents.createDocument(fields));
    await navigate(address('knowledge', 'documents', saved.document?.id ?? ''), { replace: Boolean(id) });
  }
  return (
    <FormDialog
      wide
      title={id ? `Edit ${title ?? id}` : 'New document'}
      verb={id ? 'Save' : 'Create'}
      draft={`document/${id ?? 'new'}`}
      needs="agent"
      initial={initial}
      run={save}
      onClose={onClose}
    >
      {(values) => (
        <>
          <div className="pair">
            <Field name="title" label="Title" required />
            <Field name="category" label="Category" placeholder="general" />
          </div>
          <Field name="content" file label="Markdown" rows={14} code />
          <Conflict newest={newest} />
          <details>
            <summary>Preview</summary>
            <Markdown text={values.content ?? ''} />
          </details>
        </>
      )}
    </FormDialog>
  );
}

function DocumentView({ newest, versions }: { newest: Document; versions: Document[] }) {
  const { id, archived, version: baseVersion } = newest;
  const [named, [chosen, choose]] = [{ project: useProject(), document: id }, useChoice('version')];
  const version = Number(chosen) === baseVersion ? 0 : Number(chosen);
  const earlier = useRead(api.documents.getDocument, version ? { ...named, version } : undefined, false);
  const shown = version ? earlier.data?.document : newest;
  async function restore() {
    const { title, category, content } = shown ?? {};
    await api.documents.updateDocument({ ...named, title, category, content, baseVersion });
    choose('');
  }
  return (
    <Page
      title={(shown ?? newest).title}
      lead={
        shown && (
          <span>
            {archived && <Badge state="archived" />} {shown.category} · version {shown.version} of{' '}
            {baseVersion} · {shown.updatedBy} · <Time at={shown.updatedAt} />
          </span>
        )
      }
      actions={
        <>
          {Boolean(version) && shown && !archived && (
            <Action primary needs="agent" run={restore}>
              Make this the newest version
            </Action>
          )}
          <Opener label="Edit" needs="agent" hidden={archived || Boolean(version)}>
            {(close) => <DocumentForm document={newest} onClose={close} />}
          </Opener>
          <button data-reads onClick={() => shown && download(`${shown.title}.md`, shown.content ?? '')}>
            Download
          </button>
          <Action run={() => api.documents.updateDocument({ ...named, archived: !archived })}>
            {archived ? 'Bring it back' : 'Archive'}
          </Action>
        </>
      }
    >
      <div className="card">
        <Loaded query={{ data: shown, error: earlier.error }}>
          {({ content = '' }) => <Markdown text={content} />}
        </Loaded>
      </div>
      <Card title="History">
        <Table
          rows={versions.toReversed()}
          keyOf={(it) => it.version}
          columns={{
            Version: (it) => (
              <To
                path={['knowledge', 'documents', id]}
                query={it.version === baseVersion ? '' : `?version=${it.version}`}
              >
                Version {it.version}
              </To>
            ),
            Title: (it) => `${it.title}${it.archived ? ' (archived)' : ''}`,
            By: ({ updatedBy }) => updatedBy,
            Saved: ({ updatedAt }) => <Time at={updatedAt} />,
          }}
          sorts={{ Version: (it) => it.version, By: ({ updatedBy }) => updatedBy }}
          empty={null}
        />
      </Card>
    </Page>
  );
}

export function DocumentPage() {
  const named = { project: useProject(), document: useParams().id };
  const listed = useRead(api.documents.listDocumentVersions, named, 3000);
  const [versions, version] = [listed.data?.versions ?? [], listed.data?.versions.at(-1)?.version];
  // Its text is read once for each version. The one before stays meanwhile, and with it an open form.
  const query = useQuery({
    queryKey: [api.documents.getDocument.path, { ...named, version }],
    queryFn: ({ signal }) => api.documents.getDocument({ ...named, version }, signal),
    enabled: version !== undefined,
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={{ data: query.data, error: listed.error ?? query.error }}>
      {({ document }) => document && <DocumentView newest={document} versions={versions} />}
    </Loaded>
  );
}
