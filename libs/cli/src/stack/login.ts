import { existsSync, mkdirSync, rmSync } from 'node:fs';
import type { Command } from '@commander-js/extra-typings';
import { defaultHome, loginPath, originOf, type Login } from '@steward/local-access';
import { isLoopback } from '@steward/process';
import { connect, InvalidInputError, UnavailableError } from '@steward/sdk';
import { define } from '../define';
import { readText } from '../input/files';
import { askSecret, canAsk } from '../input/prompt';
import type { Invocation } from '../invocation';
import { note } from '../output/text';
import { describeCaller, readCaller } from './caller';

export function addLoginCommands(program: Command, cli: Invocation): void {
  define(
    program,
    'login',
    "Use a team's stack from now on. The token is STEWARD_TOKEN, standard input or the answer to a prompt. It is checked, and then kept in the home.",
    'steward login https://steward.example.com',
    'steward login 127.0.0.1:7420 < token.txt',
  )
    .argument('<address>', 'https://host[:port], or http://host:port on a network that you trust')
    .option('--token <token>', 'the token, which other users of this machine can then see')
    .action(async (typed, flags) => {
      const address = checkedAddress(typed);
      const login = { address, token: await readToken(address, flags.token) };
      const caller = await check(login);
      await keep(login);
      cli.print({ address, caller }, (it) =>
        it.caller
          ? `Logged in to ${it.address} as ${describeCaller(it.caller)}.`
          : `Logged in to ${it.address}.`,
      );
      const { STEWARD_ADDRESS, STEWARD_TOKEN } = process.env;
      if (STEWARD_ADDRESS && originOf(STEWARD_ADDRESS) !== address)
        note('STEWARD_ADDRESS names another stack, and wins while it is set.');
      else if (STEWARD_TOKEN && STEWARD_TOKEN !== login.token)
        note('STEWARD_TOKEN is another token, and wins while it is set.');
    });

  define(
    program,
    'logout',
    'Forget the login, and use the local stack again. The token stays valid until it is revoked.',
  ).action(() => {
    const path = loginPath(defaultHome());
    const wasLoggedIn = existsSync(path);
    rmSync(path, { force: true });
    cli.print({ wasLoggedIn }, () => (wasLoggedIn ? 'Logged out.' : 'You were not logged in.'));
  });
}

function checkedAddress(typed: string): string {
  const origin = originOf(typed);
  if (!origin)
    throw new InvalidInputError(`"${typed}" is not an address. Write it as https://host or host:port.`);
  const { protocol, hostname, host } = new URL(origin);
  if (protocol === 'https:' || hostname === '[::1]' || isLoopback(hostname)) return origin;
  if (!typed.includes('://')) {
    throw new InvalidInputError(
      `the token would go to ${host} in clear text. Write https://${host}, or http://${host} on a network that you trust.`,
    );
  }
  note(`warning: the token goes to ${host} in clear text.`);
  return origin;
}

async function readToken(address: string, flag: string | undefined): Promise<string> {
  const piped = async () => (process.stdin.isTTY ? '' : readText('-'));
  const { STEWARD_ADDRESS, STEWARD_TOKEN } = process.env;
  const isAnothers = STEWARD_ADDRESS && originOf(STEWARD_ADDRESS) !== address;
  const given = flag ?? ((!isAnothers && STEWARD_TOKEN) || undefined);
  const token = given ?? (await (canAsk() ? askSecret(`Token for ${address}`) : piped()));
  if (token.trim()) return token.trim();
  throw new InvalidInputError(
    "no token was given. Pipe it in or set STEWARD_TOKEN. The stack's admin makes one with `steward token create`.",
  );
}

async function check(login: Login) {
  const steward = connect(login);
  try {
    await steward.listProjects();
    return await readCaller(steward);
  } catch (cause) {
    if (!(cause instanceof UnavailableError)) throw cause;
    throw new UnavailableError(`${cause.message}\nNo login was kept.`, { reason: 'no_stack', cause });
  } finally {
    steward.close();
  }
}

async function keep(login: Login): Promise<void> {
  const { writeAtomically } = await import('@steward/local-stack');
  mkdirSync(defaultHome(), { recursive: true, mode: 0o700 });
  writeAtomically(loginPath(defaultHome()), `${JSON.stringify(login)}\n`, { flush: true });
}
