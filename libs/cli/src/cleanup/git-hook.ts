import { CleanupError, findLocation } from '@steward/dead-code';
import { installCheck, uninstallCheck, type HookCheck } from '../pre-commit';

const checkpoint: HookCheck = {
  name: 'cleanup checkpoint',
  run: (program) => `${program} cleanup checkpoint </dev/null >&2 || :`,
};

async function requireRepository(): Promise<void> {
  if (!(await findLocation('.')).isRepository)
    throw new CleanupError('this directory is not in a git clone. Run this in one.');
}

export async function installCheckpoint() {
  await requireRepository();
  return installCheck(checkpoint);
}

export async function removeCheckpoint() {
  await requireRepository();
  return uninstallCheck(checkpoint);
}
