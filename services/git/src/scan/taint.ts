import { present } from '@steward/api';
import type { Match } from '@steward/secret-scan';
import type { Commit } from '../chain/commits';
import { readEdits, touchesFile, type Entry } from '../chain/diffs';
import { contentOf, inName } from './history';
import type { Scanner } from './scanner';

export interface TaintedFile {
  inContent: Match[];
  inName: Match[];
  /** What was at its path before it had a secret. */
  clean: Entry;
}

/** Where one commit has the secrets. */
export interface Taint {
  /** By path, with one character for each byte. */
  files: Map<string, TaintedFile>;
  inMessage: Match[];
}

/** Where each of these commits, which come after their parents, has one of the secrets with these ids. */
export async function traceSecrets(
  scanner: Scanner,
  commits: Commit[],
  ids: ReadonlySet<string>,
): Promise<Map<string, Taint>> {
  const diffs = await readEdits(
    scanner.mirror,
    commits.map(({ id, parents: [from = ''] }) => ({ from, to: id })),
  );
  const found = await scanner.inObjects([
    ...commits.map(({ id }) => id),
    ...diffs.flat().flatMap(({ after }) => contentOf(after)),
  ]);
  const among = (matches: Match[] = []) => matches.filter(({ id }) => ids.has(id));

  const taints = new Map<string, Taint>();
  for (const [index, { id, parents }] of commits.entries()) {
    const files = new Map(taints.get(parents[0] ?? '')?.files);
    for (const edit of present(diffs[index]).filter(touchesFile)) {
      const { path, before, after } = edit;
      const file = {
        inContent: contentOf(after).flatMap((blob) => among(found.get(blob))),
        inName: after ? among(await inName(scanner, edit)) : [],
        clean: files.has(path) ? files.get(path)?.clean : before,
      };
      if (file.inContent.length + file.inName.length > 0) files.set(path, file);
      else files.delete(path);
    }
    taints.set(id, { files, inMessage: among(found.get(id)) });
  }
  return taints;
}
