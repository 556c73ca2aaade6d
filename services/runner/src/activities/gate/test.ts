import { present } from '@steward/api';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { GitError } from '@steward/git';
import { describeMissing, hasGitLfs, type Pointer } from '@steward/lfs';
import { runCommand, type CommandResult, type Sandbox } from '@steward/process';
import { converts } from '../../workspace/checkout/attributes';
import {
  hasSubmodules,
  initSubmodules,
  withoutTracked,
  writeCopiedFiles,
} from '../../workspace/checkout/contents';
import { isNetworkFault, stampTime, waitForLock, withSlot, type Context, type Slot } from '../../host';
import { newPointers, storeBeside, usesLargeFiles } from '../../workspace/checkout/large-files';
import { downloadObjects, findLost } from '../../workspace/checkout/lfs-client';
import { copyIndex, originRefs } from '../../workspace/checkout/repository';
import { remoteOf, type Store } from '../../workspace/checkout/stores';
import { requireBubblewrap, sandboxFor } from '../../workspace/sandbox';
import { SETUP_TIMEOUT_MS, setUp, setupFailure, succeeded } from '../../workspace/setup/setup';
import { CheckoutError, type CheckoutPool, type GateCheckout } from '../../workspace/pool';

// A fault that may be the commit's is taken to be so from this try on.
const TRIES_BEFORE_BLAME = 3;
const NO_GIT_LFS =
  "the repository uses Git LFS, and git-lfs is not installed on the runner's machine. Install it there";

export interface GateStore extends Store {
  checkouts: CheckoutPool;
}

export interface TestJob {
  projectId: string;
  commit: string;
  baseCommit: string;
  target: string;
  /** How often runners have begun this job, counting this time. */
  tries: number;
  settings: GetRunSettingsResponse;
  /** For `project check`, which uses no cached setup and looks for what workers will need. */
  isTrial: boolean;
  signal: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface Step {
  /** One line. Unset if it passed. */
  failure?: string;
  output: string;
  durationMs: number;
}

/** `gate` is unset if the setup failed. */
export interface Tested {
  setup: Step;
  gate?: Step;
}

/** Runs the setup and the gate on a commit. Throws if it is stopped, and for a fault that is not the commit's. */
export async function testCommit(context: Context, store: GateStore, job: TestJob): Promise<Tested> {
  const { settings, commit, signal } = job;
  if (settings.sandbox) await requireBubblewrap();
  const remote = remoteOf(context, settings.gitPath);
  await store.clone.fetch(remote, [commit]);
  const lfs = storeBeside(store.clone.objects);
  const largeFiles = { store: lfs, fetch: (pointers: Pointer[]) => downloadObjects(remote, lfs, pointers) };
  const refs = originRefs(job.target, job.baseCommit, await store.clone.tags());
  const mayBlame = job.tries >= TRIES_BEFORE_BLAME;
  const onWait = () => job.onOutput?.('waiting for another exclusive gate\n');
  const unlock = settings.exclusiveGate ? await waitForLock('exclusive-gate', signal, onWait) : undefined;
  try {
    signal.throwIfAborted();
    return await withSlot(context.machine, (slot) =>
      store.checkouts.use(commit, (checkout) => testIn(checkout, slot), refs, largeFiles),
    );
  } catch (error) {
    if (!(error instanceof CheckoutError && mayBlame)) throw error;
    return unprepared('the commit could not be checked out', error.message);
  } finally {
    await unlock?.();
  }

  function unprepared(failure: string, output: string): Tested {
    job.onOutput?.(`${output}\n`);
    return { setup: { failure, output, durationMs: 0 } };
  }

  /** Returns what git said if the commit is at fault. */
  async function getSubmodules(checkout: GateCheckout, sandbox?: Sandbox): Promise<string | undefined> {
    const { project } = await context.peers.projects.getProject({ project: job.projectId });
    try {
      return await initSubmodules(checkout, present(project).origin, signal, {
        sandbox,
        target: job.baseCommit,
      });
    } catch (error) {
      if (!(mayBlame && error instanceof GitError && isNetworkFault(error))) throw error;
      // A mistyped host looks like an outage, and would hold the queue for ever.
      const edited = await checkout.ask(['diff-tree', job.baseCommit, commit, '--', '.gitmodules']);
      if (edited === '') throw error;
      return error.detail;
    }
  }

  async function testIn(checkout: GateCheckout, slot: Slot): Promise<Tested> {
    if (job.isTrial && usesLargeFiles(checkout) && !hasGitLfs()) return unprepared(NO_GIT_LFS, '');
    const lost = await findLost(remote, await newPointers(checkout, job.baseCommit, commit));
    if (lost.length > 0) return unprepared('a Git LFS object exists nowhere', describeMissing(lost));
    const needs = { borrowed: store.clone.objects, writable: [slot.TMPDIR] };
    const sandbox = await sandboxFor(context.machine, settings, checkout, needs);
    const run = (command: string, timeoutMs: number) =>
      runCommand({
        command,
        timeoutMs,
        signal,
        cwd: checkout.path,
        env: { ...settings.env, ...slot, STEWARD_BASE_COMMIT: job.baseCommit },
        secrets: settings.masked,
        onOutput: job.onOutput,
        recordsDir: context.machine.processes,
        sandbox,
      });

    const refusal = hasSubmodules(checkout) ? await getSubmodules(checkout, sandbox) : undefined;
    if (refusal !== undefined) return unprepared('the submodules could not be checked out', refusal);
    const files = await withoutTracked(checkout, settings.files);
    await writeCopiedFiles(checkout, files);
    const { outcome, installed, ran, filters } = await setUp({
      checkout,
      settings: { ...settings, files },
      signal,
      tree: commit,
      installed: checkout.installed,
      cache: job.isTrial ? undefined : store.setups,
      pathIsReused: true,
      run: (command) => run(command, SETUP_TIMEOUT_MS),
    });
    checkout.installed = installed;
    if (outcome === 'failed') {
      signal.throwIfAborted();
      return { setup: { ...ran, failure: setupFailure(ran) } };
    }

    if (converts(checkout.rules)) await copyIndex(checkout);
    await stampTime(checkout.stamp);
    // The next gate's setup would find the files that such a filter wrote.
    checkout.reusable = !filters?.length;
    const tested = await run(settings.test, settings.testTimeoutMs);
    signal.throwIfAborted();
    return {
      setup: ran ?? { output: '', durationMs: 0 },
      gate: { ...tested, failure: gateFailure(tested, settings.testTimeoutMs) },
    };
  }
}

function gateFailure(result: CommandResult, timeoutMs: number): string | undefined {
  if (succeeded(result)) return undefined;
  if (result.outcome === 'exited') return `the gate exited with status ${result.exitCode}`;
  const limit = timeoutMs % 60_000 === 0 ? `${timeoutMs / 60_000}m` : `${timeoutMs / 1000}s`;
  return `the gate timed out after ${limit}. If it needs longer, raise --test-timeout`;
}
