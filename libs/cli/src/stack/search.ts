import { describeSearch } from '@steward/api/search-status';
import type { Progress } from '@steward/embedding';
import { StewardError, type SearchStatus } from '@steward/sdk';
import type { Invocation } from '../invocation';
import { progressBar } from '../output/progress';

const WIDTH = 24;

/** Undefined if it cannot be read, as when there is no token. The stack's health does not depend on it. */
export async function readSearchStatus(cli: Invocation): Promise<SearchStatus | undefined> {
  try {
    return await cli.cluster().getSearchStatus();
  } catch (error) {
    if (!(error instanceof StewardError)) throw error;
    return undefined;
  }
}

export function searchLine(status: SearchStatus): string {
  const { downloadedBytes = 0, totalBytes } = status;
  if (!totalBytes) return describeSearch(status);
  const done = '#'.repeat(Math.floor((WIDTH * downloadedBytes) / totalBytes));
  return `${describeSearch(status)} [${done.padEnd(WIDTH, '-')}]`;
}

export function downloadBar() {
  const bar = progressBar();
  const megabytes = (bytes: number) => Math.round(bytes / 1e6);
  return {
    show: ({ bytes, totalBytes }: Progress) =>
      bar.show('MB of the embedding model', megabytes(bytes), megabytes(totalBytes)),
    clear: () => bar.clear(),
  };
}
