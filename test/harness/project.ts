import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { ConnectOptions, InitProjectInput, Steward, Task } from '@steward/sdk';
import { addFileBranches, repository, type Files } from './repository';
import { sandboxFallback } from './sandbox';
import { until } from './until';

export interface ProjectOptions extends Partial<InitProjectInput> {
  files?: Files;
  /** The default branch. */
  branch?: string;
  /** The project is the user's checkout itself, which has no remote. */
  local?: boolean;
  /** Gate slots. */
  slots?: number;
  cluster?: string;
  /** An empty repository on a server, in place of a bare one in a folder. `push` is a person's address for it. */
  remote?: { dir: string; url: string; push: string; onFirstPush: () => Promise<unknown> };
}

export interface BranchOptions {
  name?: string;
  /** What it starts from. Defaults to the target as it is now. */
  from?: string;
  message?: string;
}

const lines = (text: string) => text.split('\n').filter(Boolean);
const moving = ['pending', 'testing', 'merging'];

/**
 * A registered project with a bare origin and a user's clone. Its gate and its workers find a scratch
 * folder in `$SCRATCH`, which is all that their sandbox shares with the test. Each tree that passes the gate is
 * noted there, out of Steward's sight.
 */
export async function createProject(
  stack: { dir: string; connect: (options: ConnectOptions) => Steward },
  {
    files = { 'README.md': 'Example\n' },
    test = 'true',
    branch = 'main',
    local,
    slots,
    cluster,
    remote,
    ...settings
  }: ProjectOptions = {},
) {
  const dir = await mkdtemp(join(stack.dir, 'project-'));
  const { name = basename(dir) } = settings;
  const scratch = join(dir, 'scratch');
  await mkdir(scratch);
  const clone = repository(join(dir, 'clone'));
  const origin = local ? clone : repository(remote?.dir ?? join(dir, 'origin.git'));
  await clone.init('--initial-branch', branch);
  const peoplesTips = new Set([await clone.commit(files, 'Start')]);
  if (!local && !remote) {
    await origin.init('--bare', '--initial-branch', branch);
    await origin.git('config', 'core.logAllRefUpdates', 'true');
  }
  if (!local) {
    await clone.git('remote', 'add', 'origin', remote?.push ?? origin.dir);
    await clone.git('push', '--quiet', '--set-upstream', 'origin', branch);
    await remote?.onFirstPush();
  }

  const inScratch = (command: string) => `export SCRATCH='${scratch}'\n${command}`;
  const gate = (command: string) =>
    inScratch(`(\n${command}\n) && git rev-parse 'HEAD^{tree}' >> "$SCRATCH/passed"`);
  const steward = stack.connect({ project: name, cluster });
  const { project } = await steward.initProject({
    source: remote?.url ?? origin.dir,
    name,
    test: gate(test),
    ...sandboxFallback,
    ...settings,
    allowWrite: [scratch, ...(settings.allowWrite ?? [])],
  });
  if (slots !== undefined) await steward.updateAgent('m-steward-1', { maxConcurrentTasks: slots });
  const scratchLines = async (file: string) =>
    lines(await readFile(join(scratch, file), 'utf8').catch(() => ''));
  let branches = 0;

  async function checkOut(start: string | undefined, target: string) {
    if (!local) await clone.git('fetch', '--quiet', 'origin');
    await clone.git('checkout', '--quiet', '--detach', start ?? (local ? target : `origin/${target}`));
  }

  async function publish(ref: string) {
    if (local) await clone.git('checkout', '--quiet', '-B', ref);
    else await clone.git('push', '--quiet', '--force', 'origin', `HEAD:refs/heads/${ref}`);
    if (local) await clone.git('checkout', '--quiet', branch);
  }

  /** Makes one commit on a branch of the origin, and returns the branch's name. */
  async function pushBranch(
    edits: Files,
    { name = `change-${++branches}`, from, message }: BranchOptions = {},
  ) {
    await checkOut(from, branch);
    await clone.commit(edits, message);
    await publish(name);
    return name;
  }

  return {
    id: project.id,
    name,
    dir,
    scratch,
    steward,
    clone,
    origin,
    pushBranch,
    scratchLines,
    setGate: (command: string) => steward.updateProject({ test: gate(command) }),

    async submit(edits: Files, options?: BranchOptions) {
      const [task] = await steward.submitBranches([await pushBranch(edits, options)]);
      return task!;
    },

    /** Submits at once one branch for each name, which adds a file of that name in a commit of that name. */
    async submitFiles(names: string[], options?: { priority?: number; target?: string }) {
      await addFileBranches(origin, branch, names);
      return steward.submitBranches(names, options);
    },

    /** Gives the origin a hook, which the test's own pushes skip. */
    async hook(name: string, script: string) {
      const body = `#!/bin/sh\n[ "$GIT_AUTHOR_EMAIL" = author@example.com ] && exit\n${inScratch(script)}\n`;
      await writeFile(join(origin.dir, 'hooks', name), body, { mode: 0o755 });
    },

    /** Waits until the origin has exactly these branches. */
    branchesBecome: (names: string[]) =>
      until(
        `the origin has only ${names.join(', ')}`,
        async () => (await origin.git('branch', '--format=%(refname:short)')) === names.join('\n'),
      ),

    /** Returns what brings it back. */
    async takeOriginAway() {
      await rename(origin.dir, `${origin.dir}.away`);
      return () => rename(`${origin.dir}.away`, origin.dir);
    },

    async gateLog({ id }: { id: string }) {
      let log = '';
      for await (const text of steward.readGateLog(id)) log += text;
      return log;
    },

    /** Someone commits straight to a target. */
    async pushToTarget(edits: Files, target = branch) {
      await checkOut(undefined, target);
      const commit = await clone.commit(edits);
      peoplesTips.add(commit);
      await publish(target);
      return commit;
    },

    worker: (name: string, command: string, maxConcurrentTasks?: number) =>
      steward.registerWorker({ name, command: inScratch(command), maxConcurrentTasks }),

    /** Holds a gate or a worker, which runs `waitFor(latch)`, until the test calls this. */
    release: (latch: string) => writeFile(join(scratch, latch), ''),
    /** Waits until a gate or a worker has reached `waitFor(latch)`. */
    reached: (latch: string) =>
      until(`${latch} is reached`, () => existsSync(join(scratch, `${latch}.reached`))),

    /** Waits until a task has these fields, and returns it. */
    async waitFor({ id }: { id: string }, wanted: Partial<Task>) {
      let task: Task | undefined;
      const matches = async () => {
        task = await steward.getTask(id);
        return Object.entries(wanted).every(([key, value]) => task![key as keyof Task] === value)
          ? task
          : undefined;
      };
      return until(`${id} is ${JSON.stringify(wanted)}`, matches).catch(async (cause: unknown) => {
        throw new Error(`it is ${JSON.stringify(task)}, in ${JSON.stringify(await steward.getQueue())}`, {
          cause,
        });
      });
    },

    /** Waits until the queue has given every change a verdict and runs no gate. */
    async settle() {
      await until('the queue is quiet', async () => {
        const { entries, gates } = await steward.getQueue();
        return gates.length === 0 && !entries.some(({ mergeStatus }) => moving.includes(mergeStatus));
      }).catch(async (cause: unknown) => {
        throw new Error(`the queue is ${JSON.stringify(await steward.getQueue())}`, { cause });
      });
    },

    mergeStatuses: (...tasks: { id: string }[]) =>
      Promise.all(tasks.map(async ({ id }) => (await steward.getTask(id)).mergeStatus)),
    fixesOf: async ({ id }: { id: string }) =>
      (await steward.listTasks()).filter(({ fixes }) => fixes === id),

    read: (path: string, target = branch) => origin.git('show', `refs/heads/${target}:${path}`),
    files: async (target = branch) =>
      lines(await origin.git('ls-tree', '-r', '--name-only', `refs/heads/${target}`)),
    /** The subjects of the target's commits, oldest first. */
    subjects: async (target = branch) =>
      lines(await origin.git('log', '--first-parent', '--reverse', '--format=%s', `refs/heads/${target}`)),

    /** Every commit that Steward moved the target to although its tree never passed the gate. */
    async untestedTips(target = branch) {
      const passed = await scratchLines('passed');
      const tips = lines(await origin.git('log', '--walk-reflogs', '--format=%H %T', `refs/heads/${target}`));
      return tips
        .map((line) => line.split(' '))
        .flatMap(([commit, tree]) => (peoplesTips.has(commit!) || passed.includes(tree!) ? [] : commit));
    },
  };
}

export type TestProject = Awaited<ReturnType<typeof createProject>>;

/** A shell line that waits until the test releases the latch. */
export function waitFor(latch: string) {
  return `touch "$SCRATCH/${latch}.reached"; until [ -e "$SCRATCH/${latch}" ]; do sleep 0.05; done`;
}
