import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createInflate } from 'node:zlib';

const complaints = [
  /corrupt|object file .* is empty|inflate: |unable to (unpack|parse) .*header|hash[- ](path )?mismatch/,
  /does not match index|too small|index file .* size|non-monotonic index|index unavailable|commit.graph/,
  /(bad|missing|invalid) (\w+ )?object|bad file|(unable to|could not|cannot|failed to) (read|parse) (tree|blob|commit|object|sha1|[0-9a-f]{40})/,
  /not a valid commit name|upload-pack: not our ref|not a tree object|failed to unpack|unresolved delta/,
  /broken ref|reference broken|does not point to a valid object|line in .*packed-refs|invalid ref name or sha1/,
  /not a git repository|bad config line/,
];
// Other lines may quote a branch's name or another repository's troubles.
const damage = new RegExp(
  `(?<!remote:? )(error|fatal|warning): (?!remote error).*(${complaints.map(({ source }) => source).join('|')})|not something we can merge`,
  'i',
);

/** Whether git's words could mean that a repository is damaged. Only looking at it can tell for sure. */
export function suggestsDamage(words: string): boolean {
  return damage.test(words);
}

const CHECKSUM_BYTES = 20;
const looseObject = /^[0-9a-f]{2}\/[0-9a-f]{38}$/;
const checksummed = /^pack\/pack-[0-9a-f]+\.(pack|idx|rev|bitmap)$|^info\/commit-graph$|\.graph$/;

/**
 * The files in an objects folder that do not match their checksums, and the packs' indexes that are missing.
 * `git fsck` will not do, since it stops at some kinds of damage and does not always name the file.
 */
export async function findBrokenFiles(objects: string, { looseOnly = false } = {}): Promise<string[]> {
  const broken: string[] = [];
  for (const name of await readdir(objects, { recursive: true })) {
    const isLoose = looseObject.test(name);
    if (!isLoose && (looseOnly || !checksummed.test(name))) continue;
    const file = join(objects, name);
    const isIntact = await (isLoose ? matchesId(file, name.replace('/', '')) : endsInChecksum(file));
    const index = name.replace(/\.pack$/, '.idx');
    // A file that has gone meanwhile was packed.
    if (!existsSync(file)) continue;
    if (!isIntact) broken.push(name);
    else if (!existsSync(join(objects, index))) broken.push(index);
  }
  return broken;
}

async function matchesId(file: string, id: string): Promise<boolean> {
  const hash = createHash('sha1');
  return pipeline(createReadStream(file), createInflate(), hash).then(
    () => hash.digest('hex') === id,
    unreadable,
  );
}

async function endsInChecksum(file: string): Promise<boolean> {
  const hash = createHash('sha1');
  let tail = Buffer.alloc(0);
  try {
    for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
      const bytes = Buffer.concat([tail, chunk]);
      hash.update(bytes.subarray(0, -CHECKSUM_BYTES));
      tail = bytes.subarray(-CHECKSUM_BYTES);
    }
  } catch (error) {
    return unreadable(error);
  }
  return hash.digest().equals(tail);
}

/** Other failures, such as too many open files, say nothing about the file. */
function unreadable(error: unknown): false {
  if (/^(Z_|ENOENT$|EIO$)/.test((error as NodeJS.ErrnoException).code ?? '')) return false;
  throw error;
}
