import { randomUUID } from 'node:crypto';
import { InvalidInputError, limits } from '@steward/api';
import type { ImportedTask, ImportProgress } from '@steward/api/task/v1/task';
import type { Connection } from './connection/connection';
import { follow } from './connection/follow';

export interface ImportOptions {
  requestId?: string;
  /** Before the service's steps comes `sending`, which counts characters. An outage is `reconnecting`. */
  onProgress?: (progress: ImportProgress) => void;
}

export async function* importStream(
  api: Connection,
  project: string,
  text: AsyncIterable<string>,
  { requestId = randomUUID(), onProgress }: ImportOptions = {},
): AsyncGenerator<ImportedTask[]> {
  let parts = 0;
  let done = 0;
  for await (const part of inParts(text)) {
    if (parts === limits.importParts)
      throw new InvalidInputError(`an import can have at most ${done} characters. Split the file.`);
    await api.tasks.uploadImportPart({ project, requestId, index: parts++, text: part });
    onProgress?.({ step: 'sending', done: (done += part.length), total: 0 });
  }
  // A call that was cut short may have imported everything, and only its repeat can tell.
  let [calls, received, given] = [0, 0, 0];
  const replies = follow(api, undefined, (signal) => {
    if (calls++ > 0) onProgress?.({ step: 'reconnecting', done: 0, total: 0 });
    received = 0;
    return api.tasks.importUploadedTasks({ project, requestId, parts }, { signal });
  });
  for await (const { progress, tasks } of replies) {
    if (progress) onProgress?.(progress);
    const unseen = tasks.slice(given - received);
    received += tasks.length;
    given += unseen.length;
    if (unseen.length > 0) yield unseen;
  }
}

async function* inParts(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let unsent = '';
  for await (const piece of pieces) {
    unsent += piece;
    while (unsent.length > limits.importPart) {
      // Half of a surrogate pair cannot be sent.
      const part = unsent.slice(0, limits.importPart).replace(/[\uD800-\uDBFF]$/, '');
      unsent = unsent.slice(part.length);
      yield part;
    }
  }
  yield unsent;
}
