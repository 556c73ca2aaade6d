import { join } from 'node:path';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { GitError } from '@steward/git';
import { describeMissing, hasGitLfs, type Pointer } from '@steward/lfs';
import { isNetworkFault, stampTime, waitForLock, withSlot, type Context, type Slot } from '../host';
import { converts } from './checkout/attributes';
import { initSubmodules, type SubmoduleFailure } from './checkout/contents';
import { newPointers, storeBeside, usesLargeFiles } from './checkout/large-files';
import { downloadObjects, findLost } from './checkout/lfs-client';
import { copyIndex, originRefs } from './checkout/repository';
import { projectStore, remoteOf } from './checkout/stores';
import { CheckoutError, poolOf, type GateCheckout } from './pool';
import { requireSandbox, sandboxFor, sandboxProblem } from './sandbox';
import { runSetup, type StepResult } from './setup/run';
import { shellIn, type Shell } from './shell';

export interface GateRequest {
  projectId: string;
  commit: string;
  baseCommit: string;
  target: string;
  /** How often runners have begun this gate, counting this time. */
  tries: number;
  settings: GetRunSettingsResponse;
  /** For `project check`, which uses no cached setup and looks for what workers will need. */
  isTrial: boolean;
  signal: AbortSignal;
  onOutput?: (text: string) => void;
}

// A fault that may be the commit's is taken to be so from this try on.
const TRIES_BEFORE_BLAME = 3;
const NO_GIT_LFS =
  "the repository uses Git LFS, and git-lfs is not installed on the runner's machine. Install it there";

/**
 * Runs the setup on a commit, and then `test` unless that failed. A gate's workspace holds no work, so it is reused
 * instead of saved. Throws if it is stopped, and for a fault that is not the commit's.
 */
export async function withGateWorkspace(
  context: Context,
  request: GateRequest,
  test: (shell: Shell, checkout: GateCheckout) => Promise<StepResult>,
  onFailedSetup?: (setup: StepResult, checkout: GateCheckout) => Promise<void>,
): Promise<{ setup: StepResult; gate?: StepResult }> {
  const { machine } = context;
  const { projectId, commit, baseCommit, settings, isTrial, signal, onOutput } = request;
  const { untrusted } = settings;
  const mayBlame = request.tries >= TRIES_BEFORE_BLAME;
  // The project may do without a sandbox, and its other changes must not wait for one.
  const lack = untrusted && mayBlame ? await sandboxProblem() : undefined;
  if (lack) return unprepared("a fork's change runs only in a sandbox, and the runner can make none", lack);
  if (settings.sandbox) await requireSandbox(untrusted);
  const { clone, setups, lendCaches } = projectStore(context, projectId, 'gate');
  const pool = poolOf(context, projectId, untrusted ? 'forks' : 'gates', clone.objects);
  const remote = remoteOf(context, settings.gitPath);
  await clone.fetch(remote, [commit]);
  const lfs = storeBeside(clone.objects);
  const largeFiles = { store: lfs, fetch: (pointers: Pointer[]) => downloadObjects(remote, lfs, pointers) };
  const refs = originRefs(request.target, baseCommit, await clone.tags());
  const onWait = () => onOutput?.('waiting for another exclusive gate\n');
  const unlock = settings.exclusiveGate ? await waitForLock('exclusive-gate', signal, onWait) : undefined;
  try {
    signal.throwIfAborted();
    return await withSlot(machine, (slot) => pool.use(commit, (it) => testIn(it, slot), refs, largeFiles));
  } catch (error) {
    if (!(error instanceof CheckoutError && mayBlame)) throw error;
    return unprepared('the commit could not be checked out', error.message);
  } finally {
    await unlock?.();
  }

  function unprepared(failure: string, output: string) {
    onOutput?.(`${output}\n`);
    return { setup: { failure, output, durationMs: 0 } };
  }

  /** Returns what git said if the commit is at fault. */
  async function getSubmodules(checkout: GateCheckout, shell: Shell): Promise<SubmoduleFailure | undefined> {
    const { origin } = await context.getProject(projectId);
    try {
      return await initSubmodules(checkout, origin, signal, { shell, target: baseCommit, untrusted });
    } catch (error) {
      if (!(mayBlame && error instanceof GitError && isNetworkFault(error))) throw error;
      // A mistyped host looks like an outage, and would hold the queue for ever.
      if ((await checkout.ask(['diff-tree', baseCommit, commit, '--', '.gitmodules'])) === '') throw error;
      return { output: error.detail };
    }
  }

  async function testIn(checkout: GateCheckout, slot: Slot) {
    if (isTrial && usesLargeFiles(checkout) && !hasGitLfs()) return unprepared(NO_GIT_LFS, '');
    const lost = await findLost(remote, await newPointers(checkout, baseCommit, commit));
    if (lost.length > 0) return unprepared('a Git LFS object exists nowhere', describeMissing(lost));
    // What a fork's code writes must reach no other run, so its caches go with its checkout, which is not used again.
    const own = { shared: join(checkout.privateDir, 'shared'), lane: join(checkout.privateDir, 'lane') };
    const caches = untrusted ? own : settings.sandbox ? lendCaches(slot) : undefined;
    const needs = { borrowed: clone.objects, writable: [slot.TMPDIR], caches };
    const sandbox = await sandboxFor(machine, settings, checkout, needs);
    const onHindrance = (sentence: string) => onOutput?.(`\n${sentence}\n`);
    const shell = {
      ...shellIn(machine, checkout.path, settings, slot),
      sandbox,
      signal,
      onOutput,
      onHindrance,
    };
    shell.env.STEWARD_BASE_COMMIT = baseCommit;
    await stampTime(checkout.stamp);
    const setup = await runSetup({
      checkout,
      tree: commit,
      settings,
      installed: checkout.installed,
      cache: isTrial || untrusted ? undefined : setups,
      caches,
      pathIsReused: true,
      shell,
      getSubmodules: () => getSubmodules(checkout, shell),
    });
    if (setup.failure !== undefined) {
      await onFailedSetup?.(setup, checkout);
      return { setup };
    }

    if (converts(checkout.rules)) await copyIndex(checkout);
    // What came from the cache need not be undone, but whatever a command wrote must be.
    if (!setup.hasRun) await stampTime(checkout.stamp);
    checkout.installed = setup.installed;
    // The next gate's setup would find the files that such a filter wrote.
    checkout.reusable = !setup.filters?.length && !untrusted;
    return { setup, gate: await test(shell, checkout) };
  }
}

/** Fetches commits that this runner may soon be asked to test. */
export async function prefetchForGates(
  context: Context,
  projectId: string,
  commits: string[],
): Promise<void> {
  if (commits.length === 0) return;
  const { gitPath } = await context.getProject(projectId);
  const { clone } = projectStore(context, projectId, 'gate');
  await clone.fetch(remoteOf(context, gitPath), commits);
}
