import { ForgeError, locate, NotScratchError, signInAsApp, tryForge, type TrialStep } from '@steward/forge';
import { GitError } from '@steward/git';
import { InvalidInputError, UnavailableError } from '@steward/sdk';
import { readText } from '../input/files';
import { askSecret } from '../input/prompt';
import { interruption } from '../interruption';
import type { Invocation } from '../invocation';
import { note } from '../output/text';

export async function tryAndReport(cli: Invocation, url: string, appId?: string): Promise<void> {
  const address = locate(url);
  if (!address)
    throw new InvalidInputError('give the address of a repository, such as https://github.com/me/scratch');
  if (appId && process.stdin.isTTY)
    throw new InvalidInputError("give the App's private key on standard input");
  const secret = (process.stdin.isTTY ? await askSecret('Token') : await readText('-')).trim();
  if (!appId && !/^[!-~]+$/.test(secret))
    throw new InvalidInputError("standard input must be a token, or with --app-id an App's private key");

  const signal = interruption(new Error('it was interrupted'));
  const steps: TrialStep[] = [];
  note(`Trying ${address.owner}/${address.repo}…`);
  try {
    for await (const step of tryForge(address, appId ? signInAsApp(address, appId, secret) : secret, signal))
      steps.push(step);
  } catch (error) {
    if (error instanceof NotScratchError) throw new InvalidInputError(error.message);
    throw error instanceof ForgeError || error instanceof GitError
      ? new UnavailableError(error.message)
      : error;
  }
  const ok = !signal.aborted && steps.every(({ outcome }) => outcome !== 'failed');
  if (!ok) cli.answerNo();
  cli.print({ ok, steps }, () =>
    steps
      .flatMap(({ name, outcome, detail }) => [
        `${outcome.padEnd(7)}  ${name}`,
        ...detail.split('\n').flatMap((line) => (line ? `         ${line}` : [])),
      ])
      .join('\n'),
  );
}
