import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { argumentsOf, examplesOf, family, fullName } from './define';
import { Invocation } from './invocation';
import { createProgram } from './program';

const conventions = `# Command line

\`steward\` is \`bin/steward.js\`, and \`npm link\` puts it on your \`PATH\`. \`npm run docs\` writes this page
from the command definitions, which also give \`steward <command> --help\`.

## Conventions

- \`--json\` prints one JSON document: an object for one thing, an array for a list. Fields are camelCase,
  unset ones are \`null\`, and times are RFC 3339. Lists of states may grow.
- Lists are complete unless you give \`--limit\`. Progress and errors go to standard error.
- The project is \`--project <name>\`, else \`STEWARD_PROJECT\`, else the current directory's (by its path or
  the clone's remotes), else the only one. \`--json\` and \`--project\` go before or after the command.
- Durations are written \`500ms\`, \`30s\`, \`10m\`, \`2h\` or \`1h30m\`.

| Exit status | Meaning |
| --- | --- |
| 0 | Done |
| 1 | It ran and the answer is no: a refusal, a role that may not, a failed check, a wait that ended badly |
| 2 | Bad usage or input, an unknown id, a name that is taken, or a token that is not accepted |
| 3 | The services cannot be reached |

| Variable | Meaning |
| --- | --- |
| \`STEWARD_HOME\` | The folder of the [local stack](local-stack.md) |
| \`STEWARD_ADDRESS\`, \`STEWARD_TOKEN\` | Another stack: \`host:port\`, or \`https://host:port\` for TLS. They win over \`steward login\`. A kept token goes only to its own address |
| \`STEWARD_CLUSTER\` or \`ACS_CLUSTER_NAME\` | The cluster, for an admin token |
| \`STEWARD_PROJECT\` | The project. Set inside sessions |
| \`NO_COLOR\` | No colour, even on a terminal |`;

/** The text of docs/reference/cli.md, before formatting. */
export function reference(): string {
  const { commands } = createProgram(new Invocation());
  const contents = commands.map((it) => [`[\`${it.name()}\`](#steward-${it.name()})`, it.summary()]);
  return [
    conventions,
    '## Commands',
    table('Command', contents),
    ...commands.flatMap((top) => family(top).flatMap((it) => describe(it, it === top ? '##' : '###'))),
  ].join('\n\n');
}

function describe(command: CommandUnknownOpts, level: string): string[] {
  const inputs = [
    ...command.registeredArguments.map((it, index) => [argumentsOf(command)[index], it.description]),
    ...command.options
      .filter(({ long }) => long !== '--json' && long !== '--project')
      .map((it) => [it.flags, it.description + (it.mandatory ? ' (required)' : '')]),
  ].map(([term = '', meaning = '']) => [`\`${term}\``, meaning]);
  const examples = examplesOf(command);
  return [
    `${level} ${fullName(command)}`,
    command.description(),
    inputs.length > 0 ? table('Input', inputs) : '',
    examples.length > 0 ? ['```sh', ...examples, '```'].join('\n') : '',
  ];
}

function table(heading: string, rows: string[][]): string {
  return [[heading, 'Meaning'], ['---', '---'], ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}
