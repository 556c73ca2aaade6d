// In words, for the command line and the dashboard. It must load in a browser.
import type { SearchStatus } from './gen/steward/memory/v1/memory';

function describeDownload(bytes: number, totalBytes: number): string {
  return `${Math.round(bytes / 1e6)} of ${Math.round(totalBytes / 1e6)} MB`;
}

/** Completes "Memories are searched …". */
export function describeSearch(status: SearchStatus): string {
  const { state, model = '', source, problem = '', downloadedBytes = 0, totalBytes = 0, waiting } = status;
  if (state === 'off') return 'by keywords only, as the embedding model is turned off.';
  if (state === 'loading') return 'by keywords while the embedding model loads.';
  if (state === 'downloading')
    return `by keywords while the embedding model downloads (${describeDownload(downloadedBytes, totalBytes)}).`;
  if (state !== 'ready') return `by keywords only. ${problem} It will be tried again.`;
  const name = source === 'local' ? model.replace(/@\w+$/, '') : `${model} at an endpoint`;
  const rest = waiting === 1 ? '1 memory is' : `${waiting.toLocaleString('en')} memories are`;
  return [
    `by meaning and keywords, with ${name}.`,
    waiting > 0 && `${rest} yet to be embedded.`,
    status.wasBusy &&
      'In the last 10 minutes it was too busy for some tasks, which were matched by words only.',
  ]
    .filter(Boolean)
    .join(' ');
}
