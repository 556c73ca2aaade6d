import { useMemo } from 'react';
import { useDraftText } from '../parts/draft';

/** A line of one commit's diff. */
export interface Place {
  commit: string;
  path: string;
  line: number;
  removed: boolean;
}

interface DraftComment extends Place {
  text: string;
}

export interface Drafts {
  all: DraftComment[];
  /** Without `text`, it removes the comment. */
  set: (place: Place, text?: string) => void;
  clear: () => void;
}

export const isAt = (a: Place, b: Place): boolean =>
  a.commit === b.commit && a.path === b.path && a.line === b.line && a.removed === b.removed;

export const nameOf = ({ path, line, removed }: Omit<Place, 'commit'>): string =>
  `${removed ? 'removed ' : ''}line ${line} of ${path}`;

/** The comments on a change that have not been sent. They outlast a reload. */
export function useDrafts(id: string): Drafts {
  const [stored, store] = useDraftText(`review/${id}/comments`);
  const all = useMemo(() => JSON.parse(stored || '[]') as DraftComment[], [stored]);
  return {
    all,
    set(place, text) {
      const known = all.find((it) => isAt(it, place));
      const edited = text === undefined ? [] : [{ ...place, text }];
      const next = known ? all.flatMap((it) => (it === known ? edited : it)) : [...all, ...edited];
      store(next.length > 0 ? JSON.stringify(next) : '');
    },
    clear: () => store(''),
  };
}
