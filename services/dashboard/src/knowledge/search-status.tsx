import { describeSearch } from '@steward/api/search-status';
import { api } from '../api/api';
import { useRead } from '../api/queries';

const EVERY_MS = 3000;

export function SearchStatus() {
  const status = useRead(api.memories.getSearchStatus, {}, EVERY_MS).data?.status;
  if (!status) return null;
  return (
    <p className={status.state === 'failed' ? 'problem' : 'quiet'}>
      Memories are searched {describeSearch(status)}{' '}
      {status.totalBytes && (
        <progress aria-label="The model’s download" value={status.downloadedBytes} max={status.totalBytes} />
      )}
    </p>
  );
}
