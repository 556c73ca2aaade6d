import { distance } from 'fastest-levenshtein';

/** The known name that is fewest edits away, if any is within `maxEdits`. */
export function nearest(unknown: string, known: readonly string[], maxEdits: number): string | undefined {
  const typed = unknown.slice(0, 100).toLowerCase();
  return known
    .map((name) => ({ name, edits: distance(typed, name.toLowerCase()) }))
    .filter(({ edits }) => edits <= maxEdits)
    .sort((a, b) => a.edits - b.edits)[0]?.name;
}

/** The end of a message about an unknown name: the nearest known one, or else all of them. */
export function suggest(unknown: string, known: readonly string[]): string {
  const meant = nearest(unknown, known, Math.ceil(unknown.length / 3));
  if (meant) return `Did you mean "${meant}"?`;
  return known.length > 0 ? `Use one of: ${known.slice(0, 20).join(', ')}.` : 'There are none yet.';
}
