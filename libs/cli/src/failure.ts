import { CommanderError, type CommandUnknownOpts } from '@commander-js/extra-typings';
import {
  AlreadyExistsError,
  InvalidInputError,
  NotFoundError,
  StewardError,
  UnauthenticatedError,
  UnavailableError,
} from '@steward/sdk';
import { Cancelled } from './input/prompt';
import { paint } from './output/colour';
import { plain } from './output/text';
import { currentStack, remoteAddress } from './stack/current';

const badInput = [InvalidInputError, NotFoundError, AlreadyExistsError, UnauthenticatedError];

/** The API's fields whose flag or argument is not simply their name. */
const typedAs: [field: RegExp, name: string][] = [
  [/^triggers.*schedule$/, 'cron'],
  [/^triggers.*event$/, 'on'],
  [/^triggers.*timezone$/, 'timezone'],
  [/^triggers.*condition$/, 'when'],
  [/^branches\b/, 'branch'],
  [/^comments\b/, 'comment'],
  [/^files\b/, 'file'],
  [/^tags\b/, 'tag'],
  [/^statuses\b/, 'status'],
  [/^purposes\b/, 'for'],
  [/^ids\b/, 'id'],
  [/^jsonLines$/, 'file'],
  [/^source$/, 'repository'],
  [/^workerMode$/, 'mode'],
  [/^stewardFocus$/, 'focus'],
  [/^maxConcurrentTasks$/, 'maxConcurrent'],
  [/^roleDefinitionRef$/, 'roleDefinition'],
  [/^fallbackExecutables\b/, 'fallback'],
  [/^initialPrompt$/, 'prompt'],
  [/^scopePath$/, 'scope'],
  [/^kinds\b/, 'kind'],
  [/^types\b/, 'type'],
  [/^learnedForAgents$/, 'text'],
  [/^costUsd$/, 'cost'],
  [/^groupBy$/, 'by'],
  [/^originToken$/, 'originTokenFile'],
  [/^originSshKey$/, 'originSshKeyFile'],
];

function areServicesAway(error: unknown): error is UnavailableError {
  return error instanceof UnavailableError && error.reason !== 'origin_unreachable';
}

export function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof Cancelled) return 130;
  if (areServicesAway(error)) return 3;
  return badInput.some((type) => error instanceof type) ? 2 : 1;
}

export function describeFailure(error: unknown, command: CommandUnknownOpts | undefined): string {
  if (error instanceof Cancelled) return `${plain(error.message)}\n`;
  let message = error instanceof Error ? error.message : String(error);
  if (error instanceof StewardError && error.field && command)
    message = nameInput(message, error.field, command);
  // The messages for these reasons name their own way out.
  if (areServicesAway(error) && !['no_stack', 'rate_limited'].includes(error.reason)) {
    message += `\n${wayToReach()}`;
  }
  if (
    error instanceof UnauthenticatedError &&
    command?.name() !== 'login' &&
    currentStack().source === 'login'
  )
    message += `\nRun \`steward login ${currentStack().address ?? ''}\` with a new token, or \`steward logout\`.`;
  return `${paint('red', 'error:', process.stderr)} ${plain(message)}\n`;
}

function wayToReach(): string {
  if (process.env.STEWARD_ADDRESS)
    return 'Check STEWARD_ADDRESS and `steward status`. To start a local stack, run `steward up`.';
  return remoteAddress()
    ? 'See `steward status`. To use the local stack, run `steward logout`.'
    : 'Run `steward up`, or see `steward status`.';
}

/** Puts what the user typed in place of the API's name for it. */
function nameInput(message: string, field: string, command: CommandUnknownOpts): string {
  if (!message.startsWith(`${field} `)) return message;
  const rest = message.slice(field.length);
  if (field === 'triggers') return `--on and --cron${rest}`;

  const [, base = '', key] = /^(\w*)(?:\.(?!values\b)(.*))?/s.exec(field) ?? [];
  const alias = typedAs.find(([pattern]) => pattern.test(field))?.[1];
  const name = alias ?? base.replace(/(Id|Ms|(?<=^option)s)$/, '');
  const flag = command.options.find((option) => option.attributeName() === name)?.long;
  if (flag) return `${flag}${key && !alias ? ` ${key}` : ''}${rest}`;
  return command.registeredArguments.some((it) => it.name() === name) ? `<${name}>${rest}` : message;
}
