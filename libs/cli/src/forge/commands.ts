import type { Command } from '@commander-js/extra-typings';
import { define } from '../define';
import type { Invocation } from '../invocation';

export function addForgeCommands(program: Command, cli: Invocation): void {
  const forge = define(program, 'forge', 'Work with GitHub or Gitea.');

  define(
    forge,
    'try',
    'Try the calls that Steward relies on in a scratch repository, and say which held. It needs no stack, closes or deletes what it makes, and exits with 1 if one failed.',
    'steward forge try https://github.com/me/steward-scratch < token.txt',
    'steward forge try https://github.com/me/steward-scratch --app-id 123456 < app.pem',
  )
    .argument('<url>', 'a repository with "scratch" in its name, 1 to 10 commits and no open pull request')
    .option(
      '--app-id <id>',
      'sign in as this GitHub App. Standard input is then its private key, and otherwise a token',
    )
    .action(async (url, { appId }) => (await import('./try')).tryAndReport(cli, url, appId));
}
