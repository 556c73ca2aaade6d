import type { Command } from '@commander-js/extra-typings';
import { InvalidInputError } from '@steward/sdk';
import { define } from '../define';
import { readText } from '../input/files';
import { askSecret } from '../input/prompt';
import { repeatedOrListed } from '../input/values';
import type { Invocation } from '../invocation';
import { table } from '../output/layout';
import { timestamp } from '../output/time';

export function addSecretCommands(program: Command, cli: Invocation): void {
  const secret = define(program, 'secret', 'Store secrets for gates, agents and the origin.');

  define(
    secret,
    'set',
    'Store a secret, whose value comes from standard input. It is encrypted, masked in logs and never read back. A value of one line loses its final newline.',
    'steward secret set NPM_TOKEN --for gate --for agent < token.txt',
  )
    .argument('<name>', 'the name of the environment variable')
    .requiredOption('--for <purpose>', 'gate, agent, playbook or forge (repeatable)', repeatedOrListed)
    .action(async (name, { for: purposes }) => {
      const steward = await cli.project();
      const typed = process.stdin.isTTY ? await askSecret('Value') : await readText('-');
      const value = typed.replace(/^([^\r\n]*)\r?\n$/, '$1');
      if (value === '') throw new InvalidInputError('the value is empty. Give it on standard input.');
      const stored = await steward.setSecret({ name, value, purposes });
      cli.print(stored, (it) => `Stored ${it.name} for ${it.purposes.join(', ')}.`);
    });

  define(secret, 'list', 'List the secrets, without their values.').action(async () => {
    cli.print(await (await cli.project()).listSecrets(), (secrets) =>
      table(
        secrets,
        {
          NAME: (it) => it.name,
          FOR: (it) => it.purposes.join(', '),
          UPDATED: (it) => timestamp(it.updatedAt),
        },
        'No secrets.',
      ),
    );
  });

  define(secret, 'remove', 'Remove a secret.')
    .argument('<name>', "the secret's name")
    .action(async (name) => {
      cli.print(await (await cli.project()).removeSecret(name), (it) => `Removed ${it.name}.`);
    });
}
