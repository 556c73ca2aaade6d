import type { AgentProgram, Obstacle } from '../contract';
import type { Trouble } from '../providers/provider';
import { providerTable } from '../providers/table';
import { findExecutable } from './find';

/** Adds the way out to a program's own words. */
export function toObstacle(
  { outcome, said, resetsAt }: Trouble,
  program: AgentProgram,
  path: string,
): Obstacle {
  const { title } = providerTable[program.provider];
  switch (outcome) {
    case 'usage-limit':
      return { outcome, message: `${title} has reached a usage limit: ${said}`, resetsAt };
    case 'not-logged-in':
      return { outcome, message: `${title} is not logged in (${said}). ${howToLogIn(program, path)}.` };
    case 'bad-model':
      return {
        outcome,
        message: `${title} cannot use its model (${said}). Choose another with \`steward agent set <name> --model <model>\`.`,
      };
    case 'unreachable':
      return { outcome, message: `${title} cannot reach its provider (${said}).` };
    case 'failed':
      return { outcome, message: `${title} failed: ${said}` };
  }
}

function howToLogIn({ provider, executable }: AgentProgram, path: string): string {
  const { login, cli, adapter } = providerTable[provider];
  if (!login || !adapter) return "Log in with its own command, as the runner's user";
  const own = cli && (findExecutable(cli.program, path) ? cli.program : cli.throughAdapter);
  const run = `Run \`${executable ?? own ?? adapter.program} ${login.args}\` as the runner's user`;
  const ways = login.key ? `${run}, or start the runner with ${login.key} set` : run;
  return login.onMac && process.platform === 'darwin' ? `${ways}. ${login.onMac}` : ways;
}
