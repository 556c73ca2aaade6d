import { ensureServers } from './install/ensure';

const report = (message: string) => console.error(message);

try {
  await ensureServers(report);
} catch (error) {
  report(`error: ${(error as Error).message}`);
  process.exitCode = 1;
}
