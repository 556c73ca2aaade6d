/**
 * Takes `mark` out of a text that comes in pieces, and calls `onMark` when it has passed. The mark's first
 * character must be nowhere else in it.
 */
export function withoutMark(mark: string, onMark: () => void) {
  let held = '';
  return {
    write(piece: string): string {
      const parts = (held + piece).split(mark);
      if (parts.length > 1) onMark();
      const text = parts.join('');
      const last = text.lastIndexOf(mark.charAt(0));
      held = last >= 0 && mark.startsWith(text.slice(last)) ? text.slice(last) : '';
      return text.slice(0, text.length - held.length);
    },
    end: () => held,
  };
}
