import type { repository } from '../repository';

/** What the body leaves out is filled in from GitHub's description, unless `isWhole`. A list is cut into pages. */
export type Answer = [status: number, body?: object, isWhole?: boolean];

/** By route, less `/repos/{owner}/{repo}`. Each is given `user`, the path's parts, the query and the body as one. */
export type Routes = Record<string, (input) => Answer | Promise<Answer>>;

export const invalid = (message: string): Answer => [
  422,
  { message: 'Validation Failed', errors: [{ code: 'custom', message }] },
];

export interface Comment {
  id: number;
  /** Of its issue or pull request. */
  number: number;
  login: string;
  body: string;
  created_at: string;
  updated_at: string;
}

/** What the files of routes of one repository share. Each is a function of this, which `githubRepository` calls. */
export function sharedState(repo: ReturnType<typeof repository>, site: string, target: string) {
  let [ids, numbers] = [0, 0];
  /** As GitHub writes it, in whole seconds. */
  const now = () => new Date().toISOString().replace(/\.\d+/, '');
  /** The `updated_at` of each issue and pull request. */
  const updatedAt = new Map<number, string>();
  return {
    ...{ repo, site, target, now, updatedAt },
    nextId: () => ++ids,
    /** Issues and pull requests are numbered together. */
    nextNumber: () => ++numbers,
    touch: (number: number) => void updatedAt.set(number, now()),
    permissions: { acme: 'admin', writer: 'write', dev: 'write' } as Record<string, string>,
    comments: [] as Comment[],
    statuses: [] as { sha: string; context: string; state: string; description?: string }[],
  };
}

export type SharedState = ReturnType<typeof sharedState>;
