import type { Sides } from '@steward/package-files';
import type { Attributes } from './attributes';

/** An ordinary file that both sides have, and whose contents conflict. */
export interface ContentConflict {
  /** One character for each byte, as an `Edit`'s. */
  path: string;
  mode: string;
  /** The base's is empty if both sides added the file. */
  blobs: Sides<string>;
}

/** A merge as git leaves it. */
export interface GitMerge {
  isClean: boolean;
  /** After a conflict it holds markers. */
  tree: string;
  /** One character for each byte. */
  paths: string[];
  /** One for each path if nothing but contents conflicts, and otherwise none. */
  contents: ContentConflict[];
}

const config = {
  'merge.renames': 'true',
  'merge.directoryRenames': 'conflict',
  'merge.renormalize': 'false',
};
const ABOUT_CONTENTS = ['CONFLICT (contents)', 'CONFLICT (binary)'];

/** Merges pairs of commits, each given as `<ours> <theirs>`, without a checkout and in one process. */
export async function mergeTrees(attributes: Attributes, pairs: string[]): Promise<GitMerge[]> {
  if (pairs.length === 0) return [];
  const args = ['merge-tree', '--write-tree', '--stdin', '-z', '--messages'];
  const { bytes } = await attributes.git(args, { input: `${pairs.join('\n')}\n`, config });
  const fields = bytes.toString('latin1').split('\0');
  let at = 0;
  function next(): string {
    const field = fields[at++];
    if (field === undefined) throw new Error(`git did not make all of ${pairs.length} merges`);
    return field;
  }

  return pairs.map(() => {
    const [isClean, tree] = [next() === '1', next()];
    const stages = new Map<string, string[][]>();
    for (let line = next(); line !== ''; line = next()) {
      const path = line.slice(line.indexOf('\t') + 1);
      stages.set(path, [...(stages.get(path) ?? []), line.split(/[ \t]/, 3)]);
    }
    // Some conflicts, such as a folder that was split, show only in a message: its paths, its kind and its text.
    let isAboutContents = true;
    // The field that ends them is empty, or has advice about submodules.
    for (let count = next(); /^\d+$/.test(count); count = next()) {
      at += Number(count);
      const kind = next();
      next();
      if (kind.startsWith('CONFLICT') && !ABOUT_CONTENTS.includes(kind)) isAboutContents = false;
    }
    const contents = [...stages].flatMap(([path, entries]) => contentConflict(path, entries) ?? []);
    const paths = [...stages.keys()];
    return {
      isClean,
      tree,
      paths,
      contents: isAboutContents && contents.length === paths.length ? contents : [],
    };
  });
}

function contentConflict(path: string, entries: string[][]): ContentConflict | undefined {
  const [base, ours, theirs] = ['1', '2', '3'].map((stage) => {
    const [mode = '', blob = ''] = entries.find((entry) => entry[2] === stage) ?? [];
    return { mode, blob };
  });
  if (!base || !ours?.mode.startsWith('100') || !theirs?.mode.startsWith('100')) return undefined;
  if (ours.mode !== theirs.mode && !base.mode.startsWith('100')) return undefined;
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  return { path, mode, blobs: { base: base.blob, ours: ours.blob, theirs: theirs.blob } };
}
