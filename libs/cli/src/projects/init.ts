import { existsSync } from 'node:fs';
import type { Command } from '@commander-js/extra-typings';
import { isRefusal } from '@steward/api';
import { workingTreeOf } from '@steward/folder';
import { InvalidInputError } from '@steward/sdk';
import { define } from '../define';
import { canAsk } from '../input/prompt';
import type { Invocation } from '../invocation';
import { isTerminal } from '../output/colour';
import { paragraphs } from '../output/layout';
import { note, sanitize } from '../output/text';
import { isUrl, sourceAt } from './clone';
import { register, renderRegistration } from './register';
import { settingsFrom, withSettings } from './settings';

export function addInitCommand(program: Command, cli: Invocation): void {
  const command = define(
    program,
    'init',
    'Register a repository as a project. Also registers the stewards m-steward-1 and r-steward-1, and detects the settings that you do not give. A clone lands where `git push` would send the target. Run again, it applies the settings to the same project. On a terminal it also starts the local stack if need be, lets you correct the settings, tries the gate and offers to register the coding agents that it finds.',
    'steward init',
    'steward init --test "npm test" --yes',
    'steward init https://example.com/team/app.git --origin-token-file token.txt',
  );
  withSettings(command)
    .argument('[repository]', 'a path or a URL (default: the current repository)')
    .option('--yes', 'only register the project and ask nothing, as with --json or without a terminal')
    .action(async (repository, { yes, ...flags }) => {
      const source = sourceOf(repository);
      const { committerIn } = await import('@steward/git');
      const input = {
        ...(await settingsFrom(flags, isUrl(source) ? undefined : source)),
        source,
        caller: await committerIn(existsSync(source) ? source : process.cwd()),
      };
      if (!yes && !cli.json && canAsk() && isTerminal(process.stdout))
        return (await import('../guide/start')).guideStart(cli, input);

      const result = await register(cli.cluster(), input).catch(explainNoGate);
      if (cli.json) for (const sentence of result.notes) note(sentence);
      cli.print(result.project, () =>
        paragraphs(
          renderRegistration(sanitize(result)),
          result.created &&
            'Try the gate with `steward project check`. Change a setting with `steward project set`.',
        ),
      );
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

function explainNoGate(error: unknown): never {
  if (!isRefusal(error, 'no_gate')) throw error;
  throw new InvalidInputError(
    'no test command was found, and nothing lands untested. Give one with --test, such as --test "make check".',
  );
}
