import { existsSync } from 'node:fs';
import type { Command } from '@commander-js/extra-typings';
import { isRefusal } from '@steward/api';
import { workingTreeOf } from '@steward/folder';
import { InvalidInputError, type InitProjectInput, type InitProjectResult } from '@steward/sdk';
import { offerReviewer } from '../agents/offer';
import { define } from '../define';
import { ask, canAsk } from '../input/prompt';
import type { Invocation } from '../invocation';
import { fields, lines, paragraphs } from '../output/layout';
import { sanitize, note } from '../output/text';
import { isUrl, sourceAt } from './clone';
import { settingsFrom, withSettings } from './settings';

export function addInitCommand(program: Command, cli: Invocation): void {
  const command = define(
    program,
    'init',
    'Register a repository as a project. Also registers the stewards m-steward-1 and r-steward-1, and detects the settings that you do not give. A clone lands where `git push` would send the target. Run again, it applies the settings to the same project.',
    'steward init --test "npm test"',
    'steward init https://example.com/team/app.git --origin-token-file token.txt',
  );
  withSettings(command)
    .argument('[repository]', 'a path or a URL (default: the current repository)')
    .action(async (repository, flags) => {
      const source = sourceOf(repository);
      const { committerIn } = await import('@steward/git');
      const result = await initAskingForGate(cli, {
        ...(await settingsFrom(flags, isUrl(source) ? undefined : source)),
        source,
        caller: await committerIn(existsSync(source) ? source : process.cwd()),
      });
      if (cli.json) for (const sentence of result.notes) note(sentence);
      cli.print(result.project, () => renderResult(sanitize(result)));
      if (result.created && !cli.json && canAsk())
        await offerReviewer(cli.cluster().forProject(result.project.id));
    });
}

function sourceOf(typed: string | undefined): string {
  if (typed !== undefined) return sourceAt(typed);
  const isBare = existsSync('HEAD') && existsSync('objects');
  const repository = isBare ? process.cwd() : workingTreeOf(process.cwd());
  if (repository) return repository;
  throw new InvalidInputError(
    'this directory is in no git repository. Name one: `steward init <path or URL>`.',
  );
}

async function initAskingForGate(cli: Invocation, input: InitProjectInput): Promise<InitProjectResult> {
  try {
    return await cli.cluster().initProject(input);
  } catch (error) {
    if (!isRefusal(error, 'no_gate')) throw error;
    const test =
      canAsk() && (await ask('No test command was found. What must pass before a change lands? ')).trim();
    if (test) return cli.cluster().initProject({ ...input, test });
    throw new InvalidInputError(
      'no test command was found, and nothing lands untested. Give one with --test, such as --test "make check".',
    );
  }
}

function renderResult({ project, created, notes }: InitProjectResult): string {
  const { name, origin, target, test, setup, committerName, committerEmail } = project;
  return paragraphs(
    lines(created ? `Registered the project ${name}.` : `${name} was a project already.`, ...notes),
    fields({
      origin,
      target,
      test,
      setup: setup || 'none',
      sandbox: project.sandbox ? 'on' : 'off',
      committer: `${committerName} <${committerEmail}>`,
    }),
    created && 'Try the gate with `steward project check`. Change a setting with `steward project set`.',
  );
}
