import { request as send } from 'node:http';
import { pipeline } from 'node:stream';
import type { ProjectOptions } from '../project';
import { webServer } from '../web';
import type { TestIssues } from './issues';

export interface Protection {
  /** The start of the repository's name. */
  name?: string;
  /** Further rules of a ruleset, on GitHub. */
  rules?: object[];
  branch?: string;
  checks?: string[];
  approvals?: number;
  /** On GitHub: the approvals are those of a classic protection, which only an admin can read. */
  hidesApprovals?: boolean;
  upToDate?: boolean;
  /** Any push dismisses the approvals, even an update from the target. */
  dismissesApprovals?: boolean;
  /** The branch is not protected at all, and a merge may be pushed. */
  open?: boolean;
  /** The one merge method that is allowed. */
  method?: 'merge' | 'rebase' | 'squash';
}

export interface Pull {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
  branch: string;
  head: string;
  title: string;
  body: string;
}

/** A repository whose default branch refuses Steward's pushes, with what people and CI can do to it. */
export interface ForgeRepository {
  remote: NonNullable<ProjectOptions['remote']>;
  issues: TestIssues;
  /** Oldest first. */
  pulls(): Promise<Pull[]>;
  report(commit: string, check: string, passed: boolean | 'skipped' | 'cancelled'): Promise<unknown>;
  /** How often a commit's checks have been started, on a forge that can run them again. */
  attemptsOn?(commit: string): number | undefined;
  approve(pull: Pull): Promise<unknown>;
  requestChanges(pull: Pull, body: string, comments?: { path: string; body: string }[]): Promise<unknown>;
  merge(pull: Pull): Promise<unknown>;
  close(pull: Pull, login?: string): Promise<unknown>;
  /** As `login`, or else as `dev`, who may write. With `fork`, as `reader`, and the branch moves to that user's fork. */
  openPull(
    branch: string,
    options?: { fork?: boolean; base?: string; title?: string; login?: string },
  ): Promise<Pull>;
  /** Makes a branch of the repository the head of a fork's pull request, and deletes it. */
  pushToFork(pull: Pull, branch: string): Promise<unknown>;
  label(pull: Pull, name: string): Promise<unknown>;
  unlabel(pull: Pull, name: string): Promise<unknown>;
  retarget(pull: Pull, base: string): Promise<unknown>;
  /** On an issue or a pull request, as the owner unless `login` is given. */
  comment(number: number, body: string, login?: string): Promise<unknown>;
  comments(number: number): Promise<{ id: number; login: string; body: string }[]>;
  /** The newest under each name. */
  statuses(commit: string): Promise<{ context: string; state: string; description?: string }[]>;
}

export interface TestForge {
  url: string;
  /** Of a user who may write, and of one who may only read. */
  tokens: { writer: string; reader: string };
  /** Acts once, before Steward's next request to open or merge a pull request, or before the answer to it. */
  intercept: (
    when: `${'before' | 'after'} ${'open' | 'merge'}`,
    act: () => Promise<unknown>,
  ) => Promise<void>;
  repository(protection: Protection): Promise<ForgeRepository>;
  stop(): Promise<void>;
}

/** Stands in front of a forge, for `intercept`. */
export async function frontOf(port: number) {
  const acts = new Map<string, () => Promise<unknown>>();
  const intercept: TestForge['intercept'] = (when, act) =>
    new Promise((resolve, reject) => acts.set(when, () => act().then(() => resolve(), reject)));
  async function actOn(when: string) {
    const act = acts.get(when);
    acts.delete(when);
    await act?.();
  }
  const server = await webServer(async (request, response) => {
    const { method, url: path = '', headers } = request;
    const step = path.endsWith('/merge') ? 'merge' : method === 'POST' && path.endsWith('/pulls') && 'open';
    await actOn(`before ${step}`);
    const onward = send({ host: '127.0.0.1', port, method, path, headers }, (answer) => {
      void actOn(`after ${step}`).then(() =>
        pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => undefined),
      );
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  return { ...server, intercept };
}
