import { join } from 'node:path';
import { readIfPresent, readLocalAccess } from './home';

export interface Login {
  /** With its scheme. */
  address: string;
  token: string;
}

export interface FoundStack {
  /** Absent if nothing names a stack and the local one is not running. */
  address?: string;
  /** Absent if none is known for that address. */
  token?: string;
  /** Where the token is from, or else the address. */
  source: 'given' | 'login' | 'local';
}

/** It is in the home because no sandbox shows that folder. */
export const loginPath = (home: string): string => join(home, 'login.json');

/** The scheme, host and port, which are the same however the address is written. */
export function originOf(address: string): string | undefined {
  const url = URL.parse(address.includes('://') ? address : `http://${address}`);
  return url && ['http:', 'https:'].includes(url.protocol) ? url.origin : undefined;
}

/**
 * Chooses what is given, else the login, else the home's own stack. A kept token goes only to its own address.
 * The result follows a local stack to another port, but a later login or logout never moves it to another stack.
 */
export function stackFinder(home: string, given: Partial<Login>): () => FoundStack {
  if (given.address && given.token) return () => ({ ...given, source: 'given' });
  const isWanted = ({ address }: Login) => !given.address || originOf(given.address) === originOf(address);
  const choose = ({ address, token }: Login, source: 'login' | 'local'): FoundStack =>
    given.token ? { address, token: given.token, source: 'given' } : { address, token, source };

  const login = readLogin(home);
  if (login && isWanted(login)) return () => choose(login, 'login');
  return () => {
    const local = readLocalAccess(home);
    if (local && isWanted(local)) return choose(local, 'local');
    return given.address ? { address: given.address, source: 'given' } : { source: 'local' };
  };
}

/** A damaged file is an error, since work that is meant for a team's stack must not go to the local one. */
function readLogin(home: string): Login | undefined {
  const text = readIfPresent(loginPath(home));
  if (text === undefined) return undefined;
  try {
    const { address, token } = JSON.parse(text) as Record<string, unknown>;
    if (typeof address === 'string' && originOf(address) && typeof token === 'string' && token)
      return { address, token };
  } catch {
    // The parser's message would quote the token.
  }
  throw new Error(`${loginPath(home)} is damaged. Run \`steward login <address>\` or \`steward logout\`.`);
}
