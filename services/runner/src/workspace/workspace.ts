import type { Project } from '@steward/api/git/v1/project';
import type { GetRunSettingsResponse } from '@steward/api/internal/git/v1/mirror';
import { runCommand, type CommandOptions } from '@steward/process';
import { hasSubmodules, initSubmodules, writeCopiedFiles } from './checkout/contents';
import type { Store } from './checkout/stores';
import { SETUP_TIMEOUT_MS, setUp, setupFailure } from './setup/setup';
import type { Context } from '../host';
import type { Start } from './worktree/start';
import { ignorePresentFiles, whileClean, type Worktree } from './worktree/worktree';
import { failed } from '../activities/session/providers';
import { withMirror } from './save';

export interface Furnishing {
  store: Store;
  project: Project;
  /** Its `files` are those to copy. */
  settings: GetRunSettingsResponse;
  start: Start;
  /** The target's tip. */
  target: string;
  /** How the setup is run. */
  command: Omit<CommandOptions, 'command'> & { signal: AbortSignal };
}

/** Gives a new worktree its submodules, copied files and setup. Returns what went wrong, if anything did. */
export async function furnish(
  context: Context,
  worktree: Worktree,
  { store, project, settings, start, target, command: options }: Furnishing,
): Promise<string | undefined> {
  const { signal, sandbox } = options;
  async function install(): Promise<string | undefined> {
    const { outcome, ran } = await setUp({
      checkout: worktree,
      tree: start.tree,
      cache: store.setups,
      pathIsReused: false,
      settings,
      signal,
      run: (command) => runCommand({ ...options, command, timeoutMs: SETUP_TIMEOUT_MS }),
    });
    return outcome === 'ready'
      ? undefined
      : failed(`The worktree could not be set up: ${setupFailure(ran)}.`, ran.output).note;
  }

  const refusal = hasSubmodules(worktree)
    ? await withMirror(context, signal, () =>
        initSubmodules(worktree, project.origin, signal, { sandbox, target }),
      )
    : undefined;
  await writeCopiedFiles(worktree, settings.files);
  const problem =
    refusal === undefined
      ? await whileClean(worktree, start, install)
      : failed('The submodules could not be checked out.', refusal).note;
  signal.throwIfAborted();
  await ignorePresentFiles(worktree);
  return problem;
}
