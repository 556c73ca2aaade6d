import { present } from '@steward/api';
import type { Mirror } from '../mirror/mirror';
import { attributesOf, isAttributesFile, type Attributes } from './attributes';
import { readBlobs, readSizes } from './blobs';
import type { Commit } from './commits';
import { blobOf, nameOf, readEdits, type Edit } from './diffs';

/** The filters whose output can be told from their input. */
const formats = [
  {
    filter: /^lfs$/,
    largest: 1023,
    start: /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/,
    fault: 'is not a Git LFS pointer',
  },
  { filter: /^git-crypt(-|$)/, largest: Infinity, start: /^\0GITCRYPT\0/, fault: 'is not encrypted' },
];
const NAMED_FILES = 5;

const formatOf = (name: string) => formats.find(({ filter }) => filter.test(name));

interface Filtered {
  edit: Edit;
  blob: string;
  filter: string;
}

async function filteredOf(attributes: Attributes, edits: Edit[]): Promise<Filtered[]> {
  // Git reads attributes from the blob, so they cannot be stored filtered.
  const written = edits.filter(
    (edit) => blobOf(edit.after) && blobOf(edit.after) !== blobOf(edit.before) && !isAttributesFile(edit),
  );
  const filters = await attributes.filtersOf(written.map(({ path }) => path));
  return written.flatMap((edit) => {
    const filter = filters.get(edit.path);
    return filter ? { edit, filter, blob: present(blobOf(edit.after)) } : [];
  });
}

/**
 * The filtered files in which `edits`, the result of a merge, are not the very bytes that the change's
 * author stored through that filter. Git merges what is stored, which for them is not the content.
 */
export async function findUnmergeable(
  mirror: Mirror,
  attributes: Attributes,
  edits: Edit[],
  change: { tree: string; id: string; bases: string[] },
): Promise<string[]> {
  const files = await filteredOf(attributes, edits);
  if (files.length === 0) return [];
  const own = await readEdits(
    mirror,
    change.bases.map((from) => ({ from, to: change.id })),
  );
  const stored = new Map(
    (await filteredOf(await attributesOf(mirror, change.tree), own.flat())).map((it) => [it.blob, it.filter]),
  );
  return files.filter(({ blob, filter }) => stored.get(blob) !== filter).map(({ edit }) => nameOf(edit));
}

/** Says which of these edits store a file as it is, where its filter should have changed it. */
export async function findRaw(
  mirror: Mirror,
  attributes: Attributes,
  edits: Edit[],
): Promise<string | undefined> {
  const files = (await filteredOf(attributes, edits)).flatMap((file) => {
    const format = formatOf(file.filter);
    return format ? { ...file, format } : [];
  });
  const sizes = await readSizes(
    mirror,
    files.map(({ blob }) => blob),
  );
  const possible = files.filter(({ format }, index) => present(sizes[index]) <= format.largest);
  const contents = await readBlobs(
    mirror,
    possible.map(({ blob }) => blob),
  );
  const sound = new Set(
    possible.filter(({ format }, index) => {
      const start = present(contents[index]).toString('latin1', 0, 100);
      return start === '' || format.start.test(start);
    }),
  );
  const raw = new Set(
    files.flatMap((file) =>
      sound.has(file) ? [] : `${nameOf(file.edit)} has filter=${file.filter}, but ${file.format.fault}`,
    ),
  );
  if (raw.size === 0) return undefined;
  const more = raw.size > NAMED_FILES ? `, and so it is with ${raw.size - NAMED_FILES} more files` : '';
  return `${[...raw].slice(0, NAMED_FILES).join('; ')}${more}. Add it again in a clone where that filter is set up, or leave it out.`;
}

/** As `findRaw`, for commits that land as they are although later ones may replace their files. */
export async function findRawInHistory(
  mirror: Mirror,
  attributes: Attributes,
  commits: Commit[],
): Promise<string | undefined> {
  if (!attributes.filters.some(formatOf)) return undefined;
  const pairs = commits.flatMap(({ id, parents }) => parents.map((from) => ({ from, to: id })));
  const diffs = await readEdits(mirror, pairs);
  // A merge's own edits are those that differ from every parent.
  const edits = commits.flatMap(({ parents }) => {
    const [first = [], ...others] = diffs.splice(0, parents.length);
    const paths = others.map((diff) => new Set(diff.map(({ path }) => path)));
    return first.filter(({ path }) => paths.every((changed) => changed.has(path)));
  });
  const raw = await findRaw(mirror, attributes, edits);
  return raw && `in one of its commits, ${raw} That commit must be rewritten, as it would land too.`;
}
