import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, normalize, resolve } from 'node:path';

const SCRIPT = /\.([cm]?[jt]s|py|rb|pl|php|jar|(ba|z)?sh)$/;

/** To the runner, a path such as /dev/stderr or /proc/self/environ would be one of its own. */
const OWN_IN_SANDBOX = /^\/(dev|proc)\//;

export function wordsOf(command: string): string[] {
  const words = [...command.matchAll(/'([^']*)'|"([^"]*)"|[^\s'"=;&|()<>]+/g)];
  return words.map(([word, single, double]) => single ?? double ?? word);
}

/** The files that a shell command names by absolute paths. */
export function filesNamedBy(command: string): string[] {
  return wordsOf(command).filter((word) => !OWN_IN_SANDBOX.test(normalize(word)) && modeOf(word));
}

/** What a sandbox must show for the programs and scripts among those files to run. */
export function programsNamedBy(command: string): string[] {
  // By its real name, since a change that lands may turn a script into a link to a key.
  const isProgram = (path: string) => SCRIPT.test(realpathSync(path)) || (modeOf(path) & 0o100) !== 0;
  return filesNamedBy(command).filter(isProgram).flatMap(installationOf);
}

/** Each link on the way to a program, and the outermost `node_modules` around it, where its imports may lie. */
export function installationOf(path: string): string[] {
  if (lstatSync(path).isSymbolicLink())
    return [path, ...installationOf(resolve(realpathSync(dirname(path)), readlinkSync(path)))];
  return [path, ...(/^.*?\/node_modules(?=\/)/.exec(realpathSync(path)) ?? [])];
}

/** 0 for what is no file. */
function modeOf(path: string): number {
  try {
    const stats = isAbsolute(path) ? statSync(realpathSync(path)) : undefined;
    return stats?.isFile() ? stats.mode : 0;
  } catch {
    return 0;
  }
}
