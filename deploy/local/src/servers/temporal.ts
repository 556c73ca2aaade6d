import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { probeServer } from '../health/probes';
import { layout } from '../home/layout';
import { LOOPBACK } from '../home/ports';
import type { Server } from './server';
import { fitDataToServer } from './temporal-data';

const dynamicConfig = {
  // At the default of 20 polls a second, every step of a workflow waits up to 50 ms for the next poll.
  'history.transferProcessorMaxPollRPS': 1000,
  'history.timerProcessorMaxPollRPS': 1000,
  // No timer or retry fires sooner than this, which is a whole second by default.
  'history.timerProcessorMaxTimeShift': '100ms',
  // With more partitions, a task may wait on one while the poller waits on another.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'frontend.enableServerVersionCheck': false,
};
const NO_NEWS = '--ui-disable-news-fetch';

export const temporal: Server = {
  ports: ['temporal', 'temporalUi'],
  async launch(program, dataDir, ports, home) {
    const ask = async (...args: string[]) => (await promisify(execFile)(program, args)).stdout;
    const [version, help] = await Promise.all([ask('--version'), ask('server', 'start-dev', '--help')]);
    const database = join(dataDir, 'temporal.db');
    // Temporal creates its tables only if the file is missing, so an interrupted first start begins again.
    const unfinished = join(dataDir, 'being-created');
    if (existsSync(unfinished)) rmSync(dataDir, { recursive: true });
    mkdirSync(dataDir, { recursive: true });
    fitDataToServer(dataDir, version, join(layout(home).logs, 'temporal.log'));
    if (!existsSync(database)) writeFileSync(unfinished, '');

    return {
      program,
      args: [
        ...['server', 'start-dev', '--db-filename', database],
        // Safe against any killed process. A power cut may undo the last steps, but MongoDB holds the truth.
        ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=NORMAL'],
        ...['--ip', LOOPBACK, '--port', String(ports.temporal), '--ui-port', String(ports.temporalUi)],
        ...(help.includes(NO_NEWS) ? [NO_NEWS] : []),
        ...Object.entries(dynamicConfig).flatMap(([key, value]) => [
          '--dynamic-config-value',
          `${key}=${JSON.stringify(value)}`,
        ]),
      ],
      env: { TEMPORAL_VERSION_CHECK_DISABLED: '1' },
      async isReady(output) {
        if (!output.hasSaid(/Server: +\S+:\d+/)) return false;
        rmSync(unfinished, { force: true });
        await probeServer('temporal', ports);
        return true;
      },
    };
  },
};
