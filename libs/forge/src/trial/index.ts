import type { Address } from '../address';
import { connectForge } from '../connect';
import { REPO } from '../http';
import { pullsOf } from '../pulls';
import type { SignIn } from '../sign-in';
import { issueSteps } from './issue-steps';
import { pullSteps } from './pull-steps';
import { Skipped, type Trial } from './step';
import { openWorkbench } from './workbench';

export interface TrialStep {
  name: string;
  outcome: 'held' | 'failed' | 'skipped';
  detail: string;
}

/** Thrown before anything is changed. */
export class NotScratchError extends Error {}

const MOST_COMMITS = 10;

function requireScratch(holds: boolean, problem: string): void {
  if (holds) return;
  throw new NotScratchError(
    `this does not look like a scratch repository: ${problem}. Make a new one with a README, and with "scratch" in its name.`,
  );
}

/** Tries each call that Steward relies on, on branches of its own. It cleans up even if it is aborted. */
export async function* tryForge(
  address: Address,
  signIn: SignIn,
  signal?: AbortSignal,
): AsyncGenerator<TrialStep> {
  requireScratch(/(^|[^a-z])scratch([^a-z]|$)/i.test(address.repo), `it is called ${address.repo}`);
  const forge = await connectForge(address, signIn);
  const { default_branch: branch } = await forge.api.call<{ default_branch: string }>(`GET ${REPO}`);
  requireScratch((await forge.rules(branch)) !== undefined, 'it is empty');
  const open = await pullsOf(forge).listOpen();
  requireScratch(
    open.every((it) => it.branch.startsWith('steward-trial-')),
    'it has open pull requests',
  );

  const bench = await openWorkbench(address, signIn);
  try {
    const tip = await bench.fetch(branch, MOST_COMMITS + 1);
    const commits = Number(await bench.local(['rev-list', '--count', tip]));
    requireScratch(commits <= MOST_COMMITS, `${branch} has more than ${MOST_COMMITS} commits`);
    const reconnect = () => connectForge(address, signIn, forge.kind);
    const trial: Trial = {
      forge,
      owner: address.owner,
      reconnect,
      bench,
      main: { branch, tip },
      signal,
      made: {},
    };
    for (const [name, step] of Object.entries({ ...pullSteps, ...issueSteps })) {
      if (signal?.aborted) break;
      yield await run(name, () => step(trial));
    }
    yield await run('What the trial made is closed or deleted', () => cleanUp(trial));
  } finally {
    await bench.remove();
  }
}

async function run(name: string, step: () => Promise<unknown>): Promise<TrialStep> {
  try {
    await step();
    return { name, outcome: 'held', detail: '' };
  } catch (error) {
    return {
      name,
      outcome: error instanceof Skipped ? 'skipped' : 'failed',
      detail: (error as Error).message,
    };
  }
}

/** It goes by names, since a step may have failed between making a thing and noting it. */
async function cleanUp({ forge, bench, made }: Trial): Promise<void> {
  const { api } = forge;
  const pulls = pullsOf(forge);
  const chores = [
    async () => {
      for (const { number, branch } of await pulls.listOpen())
        if (branch.startsWith(bench.name)) await pulls.close(number);
    },
    async () => {
      for (const { number, title } of await api.list<{ number: number; title: string }>(`GET ${REPO}/issues`))
        if (title === bench.name)
          await api.call(`PATCH ${REPO}/issues/{number}`, { number, state: 'closed' });
    },
    () =>
      api.find(`DELETE ${REPO}/labels/{label}`, {
        label: forge.kind === 'github' ? bench.name : (made.label ?? 0),
      }),
    () => bench.deleteBranches(),
  ];
  const faults: string[] = [];
  for (const chore of chores) await chore().catch((error: unknown) => faults.push((error as Error).message));
  if (faults.length > 0) throw new Error([`Look for what is called ${bench.name}.`, ...faults].join('\n'));
}
