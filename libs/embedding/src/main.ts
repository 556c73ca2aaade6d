// The model's process. `process.ts` starts it and speaks to it.
import { constants, setPriority } from 'node:os';
import type { Installation, Job, Progress, Report } from './contract';
import { installInCache, installInFolder, readFolder } from './install/install';
import { loadEncoder } from './model/encoder';

/** Requests that are answered together. In a burst, the first do not wait for the last. */
const AT_ONCE = 4;

const [, , written = '', cache = ''] = process.argv;
const job = JSON.parse(written) as Job;
const report = (message: Report, then = () => undefined) => process.send?.(message, then);

// Leaving by `exit` clears away a download that is under way.
for (const event of ['disconnect', 'SIGTERM', 'SIGINT']) process.on(event, () => process.exit());

function fail(error: unknown): void {
  report({ kind: 'failed', problem: (error as Error).message.split('\n')[0] ?? '' }, () => process.exit(1));
}

function install(): Installation | Promise<Installation> {
  if (job.kind === 'background') return job.installation;
  const onProgress = (progress: Progress) => void report({ kind: 'progress', ...progress });
  if (!job.folder) return installInCache(cache, onProgress);
  return job.kind === 'install'
    ? installInFolder(job.folder, onProgress)
    : readFolder(job.folder, cache, onProgress);
}

async function serve(installation: Installation): Promise<void> {
  const encode = await loadEncoder(installation);
  // The float weights and the graph are garbage now, and an idle process would keep them.
  globalThis.gc?.();
  const waiting: string[][] = [];
  let turn = Promise.resolve();
  async function answer(): Promise<void> {
    const requests = waiting.splice(0, AT_ONCE);
    const embeddings = await encode(requests.flat());
    for (const { length } of requests) report({ kind: 'embedded', embeddings: embeddings.splice(0, length) });
  }
  process.on('message', (texts: string[]) => {
    waiting.push(texts);
    turn = turn.then(answer).catch(fail);
  });
}

try {
  if (job.kind === 'background') setPriority(constants.priority.PRIORITY_LOW);
  const installation = await install();
  if (job.kind !== 'install') await serve(installation);
  report({ kind: 'ready', installation });
} catch (error) {
  fail(error);
}
