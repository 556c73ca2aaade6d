import {
  markEdits,
  parseDiff,
  tokenize,
  type ChangeData,
  type HunkData,
  type HunkTokens,
} from 'react-diff-view';

/** A part of a hunk, which is drawn only once it comes near the screen. */
export interface Block {
  hunk: HunkData;
  /** It begins its hunk. */
  isFirst: boolean;
  /** The index of its first line among the file's. */
  start: number;
}

const BLOCK_LINES = 50;
const MOST_MARKED_CHARACTERS = 8000;
// Control characters other than tab, newline and a line's last carriage return, and those that reorder text.
const unseen = /\r(?!\n)|[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
export const visible = (text: string): string => text.replace(unseen, escaped);

export function blocksOf(patch: string): Block[] {
  if (!patch) return [];
  const blocks: Block[] = [];
  let start = 0;
  for (const hunk of parseDiff(visible(patch)).flatMap(({ hunks }) => hunks))
    for (let at = 0; at < hunk.changes.length; at += BLOCK_LINES) {
      const changes = hunk.changes.slice(at, at + BLOCK_LINES);
      blocks.push({ hunk: { ...hunk, changes }, isFirst: at === 0, start });
      start += changes.length;
    }
  return blocks;
}

/** Where a comment on this line goes. */
export function placeOf(change: ChangeData): { line: number; removed: boolean } {
  return {
    line: change.type === 'normal' ? change.newLineNumber : change.lineNumber,
    removed: change.type === 'delete',
  };
}

/** Marks the words that differ between a removed line and the line that replaces it. */
export function markWords(hunk: HunkData): HunkTokens | undefined {
  const { changes } = hunk;
  const [old, now] = [
    changes.filter(({ type }) => type !== 'insert'),
    changes.filter(({ type }) => type !== 'delete'),
  ];
  const size = changes.reduce((sum, { content }) => sum + content.length, 0);
  if (old.length === changes.length || now.length === changes.length || size > MOST_MARKED_CHARACTERS)
    return undefined;
  // The library's work grows with the lines' numbers, so it is given the block as a file of its own.
  const numberIn = (side: ChangeData[], change: ChangeData) => side.indexOf(change) + 1;
  const renumbered = changes.map((it) =>
    it.type === 'normal'
      ? { ...it, oldLineNumber: numberIn(old, it), newLineNumber: numberIn(now, it) }
      : { ...it, lineNumber: numberIn(it.type === 'delete' ? old : now, it) },
  );
  const hunks = [{ ...hunk, changes: renumbered }];
  const found = tokenize(hunks, { enhancers: [markEdits(hunks)] });
  const tokens: HunkTokens = { old: [], new: [] };
  for (const [index, it] of old.entries())
    tokens.old[(it.type === 'normal' ? it.oldLineNumber : it.lineNumber) - 1] = found.old[index] ?? [];
  for (const [index, it] of now.entries()) tokens.new[placeOf(it).line - 1] = found.new[index] ?? [];
  return tokens;
}

/** What a patch says besides its lines. */
export function remarksOn(patch: string): string[] {
  const [, from, to] = /^old mode (\d+)\nnew mode (\d+)$/m.exec(patch.slice(0, 10_000)) ?? [];
  const lacking = [...patch.matchAll(/\n([-+])[^\n]*\n\\ /g)].map(([, sign]) => sign).join('');
  return [
    from && `Its mode changes from ${from} to ${to ?? ''}.`,
    /\nnew file mode 120000\n/.test(patch) && 'It is a symbolic link.',
    /\nnew file mode 100755\n/.test(patch) && 'It is executable.',
    lacking === '-' && 'Its last line had no newline.',
    lacking === '+' && 'Its last line has no newline.',
    /\n-[^\n]*\r\n/.test(patch) !== /\n\+[^\n]*\r\n/.test(patch) &&
      /\n@@[^]*\n-/.test(patch) &&
      /\n@@[^]*\n\+/.test(patch) &&
      'Line ends change between CRLF and LF.',
  ].filter((it) => typeof it === 'string');
}
