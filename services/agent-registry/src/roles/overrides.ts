import { MAX_FILE_BYTES, PROMPT_FOLDERS, readOverrides, type Overrides } from '@steward/prompts';
import type { Runtime } from '@steward/service';
import { LRUCache } from 'lru-cache';
import type { Scope } from '../scope';

/** `version` is that of the prompts' folders, for a caller that has just learned it. */
export type FindOverrides = (scope: Scope, version?: string) => Promise<Overrides>;

/** Reads a project's prompt files from its target. While the target stands still, that runs no git. */
export function overrideFinder({ peers }: Runtime): FindOverrides {
  const known = new LRUCache<string, { commit: string; version: string; overrides: Overrides }>({ max: 200 });

  return async ({ cluster, projectId }, current) => {
    const last = known.get(projectId);
    if (current && current === last?.version) return last.overrides;
    const { commit, version, files, others } = await peers(cluster).tree.readFolders({
      projectId,
      folders: PROMPT_FOLDERS,
      maxBytes: MAX_FILE_BYTES,
      knownCommit: last?.commit,
    });
    if (commit === last?.commit) return last.overrides;
    const overrides = readOverrides(files, others);
    known.set(projectId, { commit, version, overrides });
    return overrides;
  };
}
