import { startProcess } from '@steward/process';
import type { AgentProcess, AgentProgram, Obstacle } from './contract';
import { openConversation, START_TIMEOUT_MS } from './conversation/open';
import { commandLine } from './program/command-line';
import { toObstacle } from './program/obstacles';
import { providerTable } from './providers/table';
import { confine } from './sandbox/confine';
import { connectionProblem } from './sandbox/unreachable';

/** Finds what would stop a conversation, as far as that can be known without spending tokens. */
export async function checkProgram(
  program: AgentProgram,
  process: AgentProcess,
): Promise<Obstacle | undefined> {
  const confined = await confine(program, process);
  const [login, opening] = await Promise.all([
    checkLogin(program, confined.process).finally(confined.release),
    tryOpening(program, process),
  ]);
  return login ?? opening ?? checkNetwork(program, confined.api);
}

async function checkNetwork({ provider }: AgentProgram, api: string[]): Promise<Obstacle | undefined> {
  const problem = await connectionProblem(api);
  const message = `${providerTable[provider].title} cannot reach its provider. ${problem ?? ''}`;
  return problem === undefined ? undefined : { outcome: 'unreachable', message };
}

async function tryOpening(program: AgentProgram, process: AgentProcess): Promise<Obstacle | undefined> {
  const opening = await openConversation({
    program,
    process,
    writableDirs: [],
    systemPrompt: '',
    secrets: [],
    signal: new AbortController().signal,
    onEntry: () => undefined,
    onUsage: () => undefined,
    decide: () => Promise.resolve(false),
  });
  if (opening.outcome !== 'opened') return opening;
  await opening.conversation.close();
  return undefined;
}

async function checkLogin(program: AgentProgram, process: AgentProcess): Promise<Obstacle | undefined> {
  const { status } = providerTable[program.provider];
  const line = commandLine(program, process.env);
  if (!status || program.command || 'outcome' in line) return undefined;

  const { child, endAll } = await startProcess({
    ...process,
    ...line,
    args: status.args,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  let output = '';
  child.stdout?.on('data', (chunk: Buffer) => (output = (output + String(chunk)).slice(-10_000)));
  await new Promise((resolve) => {
    child.once('close', resolve);
    setTimeout(resolve, START_TIMEOUT_MS).unref();
  });
  await endAll();
  if (!status.isLoggedOut(output)) return undefined;
  return toObstacle(
    { outcome: 'not-logged-in', said: 'it has no account and no key' },
    program,
    line.env.PATH,
  );
}
