import { useSyncExternalStore } from 'react';
import { readDraft, watchDrafts, writeDraft } from '../api/drafts';
import { newRequestId } from '../api/transport';
import { useProject } from '../shell/project';
import { useVisitor } from '../shell/visitor';

/** What this visitor has typed under `name` in this project, and not yet sent. It outlasts the view and a reload. */
export function useDraft(name: string) {
  const visitor = useVisitor();
  const key = JSON.stringify([visitor.cluster, visitor.name, useProject(), name]);
  const draft = useSyncExternalStore(watchDrafts, () => readDraft(key));
  return {
    draft,
    edit: (field: string, value: string, saved = '', secret?: boolean) => {
      const { edits = {} } = readDraft(key) ?? {};
      const edit = value === saved ? undefined : { value, before: edits[field]?.before ?? saved, secret };
      writeDraft(key, { requestId: newRequestId(), edits: { ...edits, [field]: edit } });
    },
    /** Does nothing if more has been typed since this render. */
    discard: () => readDraft(key) === draft && writeDraft(key, undefined),
  };
}

/** As `useState('')`, for text that is typed outside a `Form`. Set it to `''` once it has been sent. */
export function useDraftText(name: string): [string, (text: string) => void] {
  const { draft, edit } = useDraft(name);
  return [draft?.edits.text?.value ?? '', (text) => edit('text', text)];
}
