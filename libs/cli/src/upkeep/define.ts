import { Option, type Command } from '@commander-js/extra-typings';
import { define } from '../define';
import { repeatedOrListed } from '../input/values';

export function defineUpkeep(program: Command) {
  const upkeep = define(
    program,
    'upkeep',
    "Update and audit a checkout's dependencies, and look for secrets in it. The built-in playbooks run these, and they need no stack.",
  );
  const inFolder = (name: string, description: string, example: string) =>
    define(upkeep, name, description, example)
      .argument('[dir]', 'a folder of a git repository', '.')
      .option('--ignore <glob>', 'paths to leave out, from that folder (repeatable)', repeatedOrListed);

  return {
    update: inFolder(
      'update',
      'Make the compatible updates of npm, pnpm, pip, uv and Cargo in the working tree, and list those that are left. Exits with 2 if it cannot tell.',
      'steward upkeep update --level patch',
    ).addOption(
      new Option('--level <level>', 'the largest updates to make')
        .choices(['patch', 'minor'] as const)
        .default('minor' as const),
    ),
    audit: inFolder(
      'audit',
      'List the vulnerable packages of npm, pnpm, pip, uv and Cargo. Exits with 1 if there are any, and with 2 if it cannot tell.',
      'steward upkeep audit --level high',
    )
      .addOption(
        new Option('--level <level>', 'the least severity that counts')
          .choices(['low', 'moderate', 'high', 'critical'] as const)
          .default('moderate' as const),
      )
      .option(
        '--osv-url <url>',
        "the service that is asked about Python's packages and crates",
        'https://api.osv.dev',
      )
      .option(
        '--send-all-names',
        'also ask about packages from an index that may only mirror the public one',
      ),
    secrets: inFolder(
      'secrets',
      'List the secrets that were committed, without their values. Exits with 1 if there are any.',
      'steward upkeep secrets --ignore "test/keys/**"',
    ).option('--no-history', "read only HEAD's files"),
  };
}
