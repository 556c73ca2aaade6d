import { isRefusal } from '@steward/api';
import { defaultHome } from '@steward/local-access';
import type { InitProjectInput, InitProjectResult, Steward } from '@steward/sdk';
import { ask, Cancelled, confirm, tell } from '../input/prompt';
import type { Invocation } from '../invocation';
import { paint } from '../output/colour';
import { lines, paragraphs } from '../output/layout';
import { plain, sanitize } from '../output/text';
import { projectOfDirectory } from '../projects/current';
import { register, renderRegistration } from '../projects/register';
import { withProgress } from '../output/progress';
import { remoteAddress } from '../stack/current';
import { offerAgents } from './agents';
import { firstStep, settingsToConfirm } from './rules';
import { confirmSettings, tryGate } from './settings';

/** `steward init` on a terminal. Each answer is saved as it is given, so it can be left at any question and run again. */
export async function guideStart(cli: Invocation, input: InitProjectInput): Promise<void> {
  await tell('intro', 'steward init');
  const isLocal = usesLocalStack();
  const started = isLocal && (await startStack());
  const stack = started && 'The stack runs in the background until `steward down`.';
  const result = await registerAsking(cli.cluster(), input).catch(
    sayIfCancelled(lines('Stopped. Nothing was registered.', stack)),
  );
  await tell('success', renderRegistration(sanitize(result)));

  const steward = cli.cluster().forProject(result.project.id);
  const left = 'Stopped. The project stays registered, with the answers that you gave.';
  const ways = '`steward init` goes on from here, and `steward project remove` undoes it.';
  let gateFails = false;
  try {
    gateFails = (await confirmSettings(steward, settingsToConfirm(input))) && !(await tryGate(steward));
    await offerAgents(steward, isLocal);
  } catch (error) {
    sayIfCancelled(lines(left, ways, stack))(error);
  }

  const [purpose, command] = firstStep(await steward.listAgents(), gateFails, await nameToGive(cli, steward));
  const next = `${purpose}:\n  ${paint('cyan', plain(command))}`;
  await tell('info', paragraphs(next, lines('`steward open` shows the dashboard.', stack)));
  await tell('outro', 'Done.');
}

function usesLocalStack(): boolean {
  return !process.env.STEWARD_ADDRESS && !process.env.STEWARD_TOKEN && !remoteAddress();
}

/** Says whether it had to. */
async function startStack(): Promise<boolean> {
  const { up, status } = await import('@steward/local-stack');
  const home = defaultHome();
  if ((await status(home)).healthy) return false;
  await withProgress('Starting the local stack', (say) =>
    up({ home, onProgress: (line) => say(`│  ${line}`) }),
  );
  await tell('success', plain(`Started the local stack. Its data is in ${home}.`));
  return true;
}

async function registerAsking(cluster: Steward, input: InitProjectInput): Promise<InitProjectResult> {
  try {
    return await register(cluster, input);
  } catch (error) {
    if (isRefusal(error, 'no_gate')) {
      const test = await ask('No test command was found. What must pass before a change lands?');
      return registerAsking(cluster, { ...input, test });
    }
    if (!isRefusal(error, 'no_sandbox') || input.sandbox !== undefined) throw error;
    await tell('warn', plain((error as Error).message));
    if (!(await confirm('Go on without a sandbox?'))) throw new Cancelled();
    return registerAsking(cluster, { ...input, sandbox: false });
  }
}

const sayIfCancelled =
  (message: string) =>
  (error: unknown): never => {
    throw error instanceof Cancelled ? new Cancelled(message) : error;
  };

/** The project's name, unless a command in this folder would find the project by itself. */
async function nameToGive(cli: Invocation, steward: Steward): Promise<string | undefined> {
  const [{ id, name }, all] = await Promise.all([steward.getProject(), cli.cluster().listProjects()]);
  const isFound = !cli.namedProject && (all.length === 1 || (await projectOfDirectory(all))?.id === id);
  return isFound ? undefined : name;
}
