import { exec } from 'node:child_process';
import { homedir } from 'node:os';
import { promisify } from 'node:util';
import { StewardError, type FoundProvider, type Steward } from '@steward/sdk';
import { choose, chooseSome, confirm, tell, type Choice } from '../input/prompt';
import { lines } from '../output/layout';
import { withProgress } from '../output/progress';
import { plain, plainOutput, sanitize } from '../output/text';
import { agentFor, describeProvider, installAdvice, openJobs, WORKERS_AT_ONCE, type Job } from './rules';

const jobs: Record<Job, Omit<Choice<Job>, 'value'>> = {
  director: { label: 'Director', hint: 'turns your goals into tasks' },
  worker: { label: 'Worker', hint: `does up to ${WORKERS_AT_ONCE} tasks at once` },
  reviewer: { label: 'Reviewer', hint: 'reads each change and resolves conflicts' },
};

/** Offers a director and a worker to a project that lacks one. `isLocal`: the runner is on this machine. */
export async function offerAgents(steward: Steward, isLocal: boolean): Promise<void> {
  const agents = await steward.listAgents();
  const open = openJobs(agents);
  const usual = open.filter((job) => job !== 'reviewer');
  if (usual.length === 0) return tell('success', 'It has a director and a worker already.');
  const provider = await chooseProvider(steward, isLocal);
  if (!provider) return;

  const merger = agents.find(({ stewardFocus }) => stewardFocus === 'merge');
  const offered = (merger ? open : usual).map((value) => ({ value, ...jobs[value] }));
  const chosen = await chooseSome<Job>(
    'Which agents? They spend your tokens whenever they have work',
    offered,
    usual,
  );
  const done: string[] = [];
  for (const job of chosen) {
    if (job !== 'reviewer') {
      const { name } = await steward.registerAgent(agentFor(job, provider, agents));
      done.push(`Registered a ${job} called "${name}".`);
    } else if (merger) {
      await steward.updateAgent(merger.id, { provider });
      done.push(`${merger.name} reviews each change.`);
    }
  }
  if (done.length > 0) await tell('success', plain(lines(...done)));
}

async function chooseProvider(steward: Steward, isLocal: boolean): Promise<string | undefined> {
  let installed: string | undefined;
  for (;;) {
    const all = await checkProviders(steward);
    if (!all) return undefined;
    const found = all.filter(({ state }) => state !== 'not_installed');
    if (found.length === 0) {
      const heading = "No coding agent is on the stack's PATH. Install one, and run `steward init` again.";
      await tell('info', lines(heading, ...all.map(describeProvider)));
      return undefined;
    }
    await tell('info', lines(...found.map(describeProvider)));
    const ready = found.filter(({ state }) => state === 'ready');
    const installable = found.filter(({ state }) => isLocal && state === 'needs_adapter');
    if (installable.some(({ provider }) => provider === installed))
      await tell(
        'warn',
        "npm's global programs are not on the stack's PATH. Add their folder to yours, then run `steward down` and `steward init`.",
      );
    const answer = await choose(
      ready.length > 0 ? 'Which coding agent should do the work?' : 'No coding agent is ready. What now?',
      [
        ...ready.map(({ provider, title }) => ({ value: provider, label: title })),
        ...installable.map(({ provider, title }) => ({
          value: provider,
          label: `Install the adapter for ${title}`,
        })),
        { value: 'none', label: 'Go on without agents' },
        ...(ready.length < found.length
          ? [{ value: 'again', label: 'Look again', hint: 'after you have logged in' }]
          : []),
      ],
    );
    if (answer === 'none') return undefined;
    if (ready.some(({ provider }) => provider === answer)) return answer;
    const lacking = installable.find(({ provider }) => provider === answer);
    installed = lacking && (await installAdapter(lacking)) ? lacking.provider : undefined;
  }
}

async function checkProviders(steward: Steward): Promise<FoundProvider[] | undefined> {
  try {
    return sanitize(
      await withProgress('Looking for coding agents and their logins', () => steward.checkProviders()),
    );
  } catch (error) {
    if (!(error instanceof StewardError)) throw error;
    await tell('warn', plain(`Could not look for coding agents: ${error.message}`));
    return undefined;
  }
}

/** Says whether it did. */
async function installAdapter({ title, install = '' }: FoundProvider): Promise<boolean> {
  if (!(await confirm(`Run \`${install}\`? It takes about 400 MB`, true))) return false;
  // Away from the repository, whose .npmrc must not choose the registry.
  const options = { cwd: homedir(), maxBuffer: Infinity };
  try {
    await withProgress(`Downloading the adapter for ${title}`, () => promisify(exec)(install, options));
    await tell('success', `Installed the adapter for ${title}.`);
    return true;
  } catch (error) {
    const { usefulPart } = await import('@steward/process');
    const { message } = error as Error;
    await tell('error', lines(plainOutput(usefulPart(message, 1000)).trim(), installAdvice(message)));
    return false;
  }
}
