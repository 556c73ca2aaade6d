const PREFIX = 'steward.draft:';

interface Edit {
  value: string;
  /** What the field held when it was first edited. */
  before: string;
  /** It stays in this tab's memory, and is never stored. */
  secret?: boolean;
}

export interface Draft {
  /** The same for each try with the same edits, so that a lost answer makes nothing twice. */
  requestId: string;
  edits: Partial<Record<string, Edit>>;
}

const drafts = new Map<string, Draft | undefined>();
/** Drafts that a reload would lose a part of. */
const unstored = new Set<string>();
const listeners = new Set<() => void>();

function stored(key: string): Draft | undefined {
  try {
    const draft = JSON.parse(localStorage.getItem(PREFIX + key) ?? '{}') as Partial<Draft>;
    return draft.edits && (draft as Draft);
  } catch {
    return undefined;
  }
}

export function readDraft(key: string): Draft | undefined {
  if (!drafts.has(key)) drafts.set(key, stored(key));
  return drafts.get(key);
}

export function writeDraft(key: string, draft: Draft | undefined): void {
  const edits = Object.entries(draft?.edits ?? {}).filter(([, edit]) => edit);
  const plain = edits.filter(([, edit]) => !edit?.secret);
  drafts.set(key, edits.length > 0 ? draft : undefined);
  unstored.delete(key);
  if (plain.length < edits.length) unstored.add(key);
  try {
    if (plain.length === 0) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify({ ...draft, edits: Object.fromEntries(plain) }));
  } catch {
    // The browser's storage is full.
    unstored.add(key);
  }
  for (const listener of listeners) listener();
}

export function forgetDrafts(): void {
  unstored.clear();
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}

export function watchDrafts(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

// Another tab has edited or sent a draft.
addEventListener('storage', ({ key }) => {
  if (!key?.startsWith(PREFIX) || unstored.has(key.slice(PREFIX.length))) return;
  drafts.delete(key.slice(PREFIX.length));
  for (const listener of listeners) listener();
});
addEventListener('beforeunload', (event) => unstored.size > 0 && event.preventDefault());
