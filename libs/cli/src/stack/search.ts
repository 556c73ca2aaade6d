import { describeSearch } from '@steward/api/search-status';
import { StewardError, type SearchStatus } from '@steward/sdk';
import type { Invocation } from '../invocation';
import { progressBar } from '../output/bar';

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
  return `${describeSearch(status)}${totalBytes ? ` ${progressBar(downloadedBytes / totalBytes)}` : ''}`;
}
