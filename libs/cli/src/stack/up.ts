import { setTimeout as sleep } from 'node:timers/promises';
import { defaultHome, readLocalAccess } from '@steward/local-access';
import type { Invocation } from '../invocation';
import { withProgress } from '../output/progress';
import { note } from '../output/text';
import { whereOthersGo } from './current';
import { logReader } from './log';
import { noteOtherBuild } from './outdated';
import { downloadBar, readSearchStatus } from './search';
import { printStatus } from './status';

const POLL_MS = 250;

export async function startStack(
  cli: Invocation,
  { detach, port }: { detach?: true; port?: number },
): Promise<void> {
  const { ensureServers, up, down, status, logPath, adoptServiceSettings } =
    await import('@steward/local-stack');
  const home = defaultHome();
  noteOtherBuild({ quiet: true });
  async function start() {
    const started = await withProgress('Starting the stack', (onProgress) => up({ home, port, onProgress }));
    const { warning, loggedInTo } = whereOthersGo();
    const search = warning ? undefined : await readSearchStatus(cli);
    printStatus(cli, { ...started, search, home, loggedInTo });
    if (warning) note(warning);
    return search;
  }
  // A stack that somebody else started is not this command's to stop.
  if (detach || (await status(home)).processes.some(({ name }) => name === 'supervisor')) {
    await start();
    if (!detach) note('The stack was running already. `steward down` stops it.');
    return;
  }

  adoptServiceSettings(home);
  // Until the handlers below are set, Ctrl-C ends a first install at once.
  await withProgress('Getting the servers', ensureServers);
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(signal, () => {
      note('Stopping…');
      stop.abort();
    });
  }
  const readLog = logReader(logPath(home));
  let search = await start();
  note('Ctrl-C stops the stack.');
  const bar = downloadBar();
  while (!stop.signal.aborted && readLocalAccess(home)) {
    for (const line of readLog()) note(line);
    if (search?.totalBytes) bar.show({ bytes: search.downloadedBytes ?? 0, totalBytes: search.totalBytes });
    await sleep(POLL_MS);
    if (search?.state === 'loading' || search?.state === 'downloading') search = await readSearchStatus(cli);
    bar.clear();
  }
  if (stop.signal.aborted) await down(home);
  note('The stack has stopped.');
}
