import { attempt } from '@steward/folder';
import type { Context } from '../context';
import { withDeadline } from '../deadline';
import { parsePage } from '../pages/parse';
import { textOf } from '../pages/text';
import type { Change } from './changes';
import { readHistory } from './log';

const MOST_VERSIONS = 30;
const MOST_BYTES = 16 * 2 ** 20;

interface Section {
  id: string;
  level: number;
  /** Of what is under it, with its subsections. */
  words(): Set<string>;
}

/** For each anchor that a page's heading once had, the one that it has now. */
export async function headingRenames(
  context: Context,
  changes: Change[],
  file: string,
): Promise<Map<string, string>> {
  const { folder, pages } = context;
  const renames = new Map<string, string>();
  const { text } = pages.text(file);
  const versions = (await versionsOf(folder, changes, file))
    .map((bytes) => attempt(() => textOf(bytes).text))
    .filter((it) => it !== text);
  let newer = versions.length > 0 ? attempt(() => sectionsOf(context, file, text)) : undefined;
  // Each of the newer version's anchors, by what it has become.
  let today = new Map(newer?.map(({ id }) => [id, id]));
  for (const version of versions) {
    const older = version === undefined ? undefined : attempt(() => sectionsOf(context, file, version));
    if (!older || !newer) break;
    const [step, known] = [pair(older, newer), today];
    today = new Map(
      [...step].flatMap(([from, to]) => (known.has(to) ? [[from, known.get(to) ?? to] as const] : [])),
    );
    for (const [from, to] of today) if (!renames.has(from)) renames.set(from, to);
    newer = older;
  }
  return renames;
}

async function versionsOf(folder: Context['folder'], changes: Change[], file: string): Promise<Buffer[]> {
  const blobs: string[] = [];
  let path = file;
  for (const { from, to, blob } of changes) {
    if (to !== path || blobs.length === MOST_VERSIONS) continue;
    blobs.push(`${blob}\n`);
    path = from;
  }
  if (blobs.length === 0) return [];
  const batch = await readHistory(folder, ['cat-file', '--batch'], blobs.join(''));
  const versions: Buffer[] = [];
  for (let at = 0; at < Math.min(batch.length, MOST_BYTES);) {
    const start = batch.indexOf('\n', at) + 1;
    const size = Number(batch.toString('latin1', at, start).split(' ')[2]);
    if (Number.isNaN(size)) break;
    versions.push(batch.subarray(start, start + size));
    at = start + size + 1;
  }
  return versions;
}

function sectionsOf(context: Context, file: string, text: string): Section[] {
  const page = withDeadline(() => parsePage(text, context.dialectOf(file), false), text.length);
  const { headings } = page;
  const ids = context.sites.of(file).headingIds(page) ?? [];
  let lines: string[] | undefined;
  return headings.map(({ line, level }, index) => ({
    id: ids[index] ?? '',
    level,
    words() {
      const end = headings.find((other, at) => at > index && other.level <= level)?.line ?? Infinity;
      return new Set(
        (lines ??= text.split(/\r\n?|\n/))
          .slice(line, end - 1)
          .join(' ')
          .match(/[\p{L}\p{N}]+/gu),
      );
    },
  }));
}

/** A heading was renamed if it went, and exactly one came whose section says much the same. */
function pair(older: Section[], newer: Section[]): Map<string, string> {
  const [before, after] = [new Set(older.map(({ id }) => id)), new Set(newer.map(({ id }) => id))];
  const pairs = new Map([...before].filter((id) => after.has(id)).map((id) => [id, id]));
  const withWords = (section: Section) => ({ ...section, words: section.words() });
  const gone = older.filter(({ id }) => !after.has(id));
  const come = newer.filter(({ id }) => !before.has(id));
  if (gone.length === 0 || gone.length * come.length > 10_000) return pairs;
  const [olds, news] = [gone.map(withWords), come.map(withWords)];
  const isAlone =
    gone.length === 1 &&
    come.length === 1 &&
    older.findIndex(({ id }) => id === gone[0]?.id) === newer.findIndex(({ id }) => id === come[0]?.id);
  const matches = olds.flatMap((old) =>
    news.flatMap((next) => {
      const shared = [...old.words].filter((word) => next.words.has(word)).length;
      const most = Math.max(old.words.size, next.words.size);
      // With nothing under them, only their own words can tell.
      const isAkin = () =>
        old.id.split('-').some((word) => word.length > 3 && next.id.includes(word.slice(0, 4)));
      return (most === 0 ? isAlone && isAkin() : shared / most > 0.6) ? [{ old, next }] : [];
    }),
  );
  for (const { old, next } of matches) {
    const rivals = matches.filter((it) => it.old === old || it.next === next);
    // A section and its only subsection say the same, and are told apart by their levels.
    const level = rivals.length > 1 ? rivals.filter((it) => it.old.level === it.next.level) : rivals;
    if (level.length === 1 && level[0]?.old === old && level[0].next === next) pairs.set(old.id, next.id);
  }
  return pairs;
}
