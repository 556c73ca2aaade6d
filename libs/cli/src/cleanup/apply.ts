import { spawn } from 'node:child_process';
import { applyRows, CleanupError, findLocation, type Applied } from '@steward/dead-code';
import { interruption } from '../interruption';
import { note } from '../output/text';
import { scanCache } from '../scans/cache';

/** Applies rows so that no way of ending this process leaves the tree half changed. */
export async function apply(ids: string[], verify: string[] | undefined): Promise<Applied> {
  if (verify?.some((command) => command.trim() === ''))
    throw new CleanupError('--verify is empty. Give it a command.');
  const { root } = await findLocation('.');
  const signal = interruption(new CleanupError('it was interrupted, and nothing has changed.'));

  // If this process is killed, the pipe closes with no line, and any cleanup command undoes what is left.
  const script = 'read _ || { sleep 0.2; exec "$@"; }';
  const rescuer = spawn(
    '/bin/sh',
    ['-c', script, 'sh', process.execPath, process.argv[1] ?? '', 'cleanup', 'list'],
    {
      cwd: root,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    },
  );
  rescuer.stdin.on('error', () => undefined);
  try {
    return await applyRows(root, ids, {
      verify,
      cache: scanCache('cleanup'),
      signal,
      onProgress: note,
    });
  } finally {
    rescuer.stdin.end('\n');
  }
}
