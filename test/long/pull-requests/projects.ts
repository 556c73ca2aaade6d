import { until, type Stack } from '../../harness';
import type { ForgeRepository, Protection, Pull, TestForge } from '../../harness/forges/forge';
import type { ProjectOptions } from '../../harness/project';
import type { Files } from '../../harness/repository';

/** A project that lands through pull requests on a protected branch. */
export async function protectedProject<Forge extends TestForge>(
  stack: Stack,
  forge: Forge,
  protection: Protection = {},
  options: ProjectOptions = {},
) {
  const repo = (await forge.repository(protection)) as Awaited<ReturnType<Forge['repository']>>;
  const { branch } = protection;
  const settings = { remote: repo.remote, originToken: forge.tokens.writer, land: 'pull-request', branch };
  const project = await stack.project({ ...settings, ...options });
  return {
    ...project,
    repo,
    inbox: async () =>
      (await project.steward.getChannelMessages('inbox')).map(({ content }) => content).join('\n'),
    states: async () => (await repo.pulls()).map(({ state }) => state),

    /** Waits until the queue has a pull request that waits for this, and returns it as the forge has it. */
    waitsFor: (what: string | RegExp, otherThan?: { head: string }) =>
      until(`a pull request waits for ${what}`, async () => {
        const [shown] = (await project.steward.getQueue()).pullRequests;
        const pull = shown?.waitsFor.match(what) && (await repo.pulls()).find(({ url }) => url === shown.url);
        return pull && pull.head !== otherThan?.head ? pull : undefined;
      }).catch(async (cause) => {
        throw new Error(JSON.stringify(await project.steward.getQueue()), { cause });
      }),

    /** Adds a file of each name, in one submission. */
    async submitAll(...names: string[]) {
      for (const name of names) await project.pushBranch({ [name]: name }, { name, message: `Add ${name}` });
      return project.steward.submitBranches(names);
    },

    /** Plays the forge's CI until `done`: a head fails if it has a file called `bad`. */
    async runChecks(done: () => Promise<boolean>) {
      const seen = new Set<string>();
      await until('the checks have decided', async () => {
        for (const { head, state } of await repo.pulls()) {
          if (state !== 'open' || seen.has(head)) continue;
          const files = await project.origin.git('ls-tree', '--name-only', head);
          await repo.report(head, 'ci/test', !/^bad$/m.test(files));
          seen.add(head);
        }
        return done();
      });
    },
  };
}

/** A project on a forge, with what people do to pull requests of their own. */
export async function teamProject<Forge extends TestForge>(
  stack: Stack,
  forge: Forge,
  protection?: Protection,
  options?: ProjectOptions,
) {
  const project = await protectedProject(stack, forge, protection, { land: 'push', ...options });
  const { repo, steward } = project;
  const now = async ({ number }: Pull) => (await repo.pulls()).find((it) => it.number === number)!;
  const ownComments = async ({ number }: Pull) =>
    (await repo.comments(number)).flatMap(({ login, body }) => (login === 'writer' ? body : []));
  return {
    ...project,
    now,
    ownComments,
    /** A branch called `name`, which adds a file of that name unless `files` are given. */
    async open(
      name: string,
      files: Files = { [name]: name },
      more?: Parameters<ForgeRepository['openPull']>[1],
    ) {
      await project.pushBranch(files, { name, message: `Add ${name}` });
      return repo.openPull(name, more);
    },
    taskOf: ({ url }: Pull) =>
      until(`${url} has a task`, async () =>
        (await steward.listTasks())
          .sort((a, b) => +a.createdAt! - +b.createdAt!)
          .findLast(({ pullRequestUrl, fixes }) => pullRequestUrl === url && !fixes),
      ),
    async says(pull: Pull, text: string) {
      let said: string[] = [];
      await until(`${pull.url} says ${text}`, async () =>
        (said = await ownComments(pull)).join().includes(text),
      ).catch(async (cause) => {
        throw new Error(JSON.stringify([said, await steward.getQueue()]), { cause });
      });
    },
    movesOn: (pull: Pull) =>
      until(`${pull.url} has another head`, async () => {
        const found = await now(pull);
        return found.head !== pull.head ? found : undefined;
      }),
  };
}
