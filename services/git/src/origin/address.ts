import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { InvalidInputError } from '@steward/api';
import { findRepository } from './local';

export interface Address {
  /** A URL without credentials, or an absolute path. */
  origin: string;
  user?: string;
  token?: string;
}

const url = /^(https?|ssh|git):\/\/[^-/]/i;
const scpLike = /^(\w[\w.-]*@)?(\w[\w.-]*|\[[\da-f:]+\]):(?![:-]|\/\/)./i;
const remoteHelper = /^([a-z][a-z\d+.-]*)(?:::|:\/\/[^-])/i;
// Forges accept a token in the place of a user's name, and no token is shorter than this.
const SHORTEST_TOKEN = 20;

/** Writes paths as absolute ones, and old names of SSH as `ssh`. Relative paths start at `folder`. */
export function normalize(address: string, folder?: string): string {
  const [, filePath] = /^file:\/\/[^/]*(\/.*)$/s.exec(address) ?? [];
  if (filePath) return unescape(filePath);
  // As git has it: a URL, or `host:path`, has a colon before any slash.
  if (/^[^/]*:/.test(address) || !folder) return address.replace(/^(git\+ssh|ssh\+git):/, 'ssh:');
  const path = resolve(folder, address.replace(/^~(?=\/)/, homedir()));
  return !isRepository(path) && existsSync(`${path}.git`) ? `${path}.git` : path;
}

function isRepository(path: string): boolean {
  return ['.git', 'objects'].some((name) => existsSync(`${path}/${name}`));
}

/** `field` is the input to blame. */
export async function readAddress(address: string, field: string): Promise<Address> {
  function refuse(message: string): never {
    throw new InvalidInputError(message, { field });
  }
  if (isAbsolute(address)) {
    const { path } = await findRepository(address, field);
    // Git pushes only to the top of a repository, and not to whichever one a folder lies in.
    return isRepository(address)
      ? { origin: path }
      : refuse(`${address} is not a git repository, but a folder inside ${path}`);
  }
  if (/[\p{Cc}]/u.test(address) || !(url.test(address) ? URL.canParse(address) : scpLike.test(address))) {
    const helper = url.test(address) ? undefined : remoteHelper.exec(address)?.[1];
    refuse(
      helper
        ? `${withoutLogin(address)} needs the remote helper git-remote-${helper}, and Steward runs none. Give the repository's http, https or ssh URL with --origin.`
        : `${field} must be an absolute path, an http, https, ssh or git URL, or user@host:path`,
    );
  }
  if (!url.test(address)) return { origin: address };

  const parsed = new URL(address);
  if (!parsed.protocol.startsWith('http')) {
    if (parsed.password) refuse(`${field} has a password, which only an http or https URL can use`);
    return { origin: address };
  }
  const [user, password] = [unescape(parsed.username), unescape(parsed.password)];
  if (/\p{Cc}/u.test(user + password)) refuse(`${field} has a control character in its credentials`);
  const origin = parsed.origin + parsed.pathname.replace(/\/+$/, '');
  if (user.length >= SHORTEST_TOKEN && ['', 'x-oauth-basic'].includes(password))
    return { origin, token: user };
  return { origin, user: user || undefined, token: password || undefined };
}

function unescape(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

export function withoutLogin(address: string): string {
  return address.replace(/(https?:\/\/)[^/]*@/i, '$1').replace(/(:\/\/[^/:@]*):[^/]*@/, '$1@');
}

export function partsOf(address: string): { scheme: string; host: string; port: string; path: string } {
  if (isAbsolute(address)) {
    const path = existsSync(address) ? realpathSync(address) : address;
    return { scheme: 'file', host: '', port: '', path: path.replace(/(\/\.git)?\/*$/, '') };
  }
  const [, scheme = 'ssh', host = '', port = '', path = ''] =
    /^(\w+):\/\/(?:[^/]*@)?(\[.*?\]|[^/:]*)(?::(\d+))?(.*)$/s.exec(address) ??
    /^(\0)?(?:[^/]*@)?(\[.*?\]|[^/:]*):()(.*)$/s.exec(address) ??
    [];
  return {
    scheme,
    host: host.toLowerCase(),
    port,
    path: (host ? path : address).replace(/^\/|(\.git)?\/*$/g, ''),
  };
}

/** Whether two addresses surely name one repository, as its HTTPS and its SSH address do. */
export function isSameRepository(first: string, second: string): boolean {
  const [a, b] = [partsOf(first), partsOf(second)];
  return a.host === b.host && a.path === b.path && (a.scheme !== b.scheme || a.port === b.port);
}
