import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { GIT_ADVICE, requireGit } from '@steward/git';
import { loginPath } from '@steward/local-access';
import { enforcedLimits, findSandbox, isPortFree, isRunning } from '@steward/process';
import { layout, privateFolders } from '../home/layout';
import { DEFAULT_GATEWAY_PORT, readPorts } from '../home/ports';
import { readState } from '../home/state';
import { bubblewrap, catalog, type Program } from '../install/catalog';
import { installAdvice } from '../install/ensure';
import { findProgram, isAtLeast } from '../install/find';
import { routesFor } from '../install/routes';
import { describeProblems, status } from './status';

const OLDEST_NODE = '20.19';
const LEAST_FREE_GB = 2;

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  /** What to do about it. Present when the check fails. */
  fix?: string;
}

type Finding = Pick<Check, 'detail' | 'fix'>;

/** Checks what a local stack needs. It changes and installs nothing. */
export function doctor(home: string): Promise<Check[]> {
  const useAnotherHome = 'Set STEWARD_HOME to a folder that you can write to.';
  return Promise.all([
    check('node', checkNode, `Install Node.js ${OLDEST_NODE} or later.`),
    check('git', async () => ({ detail: await requireGit() }), GIT_ADVICE),
    ...Object.entries(catalog).map(([name, program]) =>
      check(name, () => checkServer(program), installAdvice(program)),
    ),
    check('sandbox', checkSandbox, installAdvice(bubblewrap)),
    check('home', () => checkHome(home), useAnotherHome),
    check('disk', () => checkDisk(home), useAnotherHome),
    check('port', () => checkPort(home), useAnotherHome),
    check('stack', () => checkStack(home), useAnotherHome),
  ]);
}

/** An examination that throws has failed, and `usualFix` is the advice. */
async function check(
  name: string,
  examine: () => Finding | Promise<Finding>,
  usualFix: string,
): Promise<Check> {
  try {
    const finding = await examine();
    return { name, ok: finding.fix === undefined, ...finding };
  } catch (error) {
    return { name, ok: false, detail: (error as Error).message.replace(` ${usualFix}`, ''), fix: usualFix };
  }
}

function checkNode(): Finding {
  const version = process.versions.node;
  if (!isAtLeast(version, OLDEST_NODE)) throw new Error(`${version} is too old`);
  return { detail: version };
}

async function checkServer(program: Program): Promise<Finding> {
  const search = await findProgram(program);
  if (search.outcome === 'found') return { detail: `${search.version} at ${search.path}` };
  const missing = search.rejected.join('; ') || 'not installed';
  const [route] = routesFor(program);
  if (!route) throw new Error(`${missing}, and Steward knows no way to install it on this machine`);
  return { detail: `${missing}; \`steward up\` will install it ${route.description}` };
}

async function checkSandbox(): Promise<Finding> {
  if (process.platform === 'linux' && (await findProgram(bubblewrap)).outcome !== 'found')
    return checkServer(bubblewrap);
  const search = await findSandbox();
  if (search.outcome === 'unusable')
    return { detail: 'none can be made, so only projects with --no-sandbox run', fix: search.problem };
  const { memoryMb, processes } = enforcedLimits();
  const cap = (isEnforced: boolean) => (isEnforced ? 'capped' : 'not capped');
  return { detail: `${search.program}; memory is ${cap(memoryMb)}, and processes are ${cap(processes)}` };
}

function checkHome(home: string): Finding {
  const { root, adminToken, service } = layout(home);
  const nearest = nearestExisting(root);
  if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a folder`);
  accessSync(nearest, constants.W_OK | constants.X_OK);
  if (nearest !== root) return { detail: `${root} will be created` };

  const exposed = [adminToken, loginPath(root), service, ...privateFolders(home)].filter(
    (path) => existsSync(path) && (statSync(path).mode & 0o077) !== 0,
  );
  if ((statSync(root).mode & 0o002) !== 0) exposed.unshift(root);
  if (exposed.length === 0) return { detail: root };
  const quoted = exposed.map((path) => `'${path.replaceAll("'", "'\\''")}'`);
  return {
    detail: `other users have access to ${exposed.join(', ')}`,
    fix: `chmod go-rwx ${quoted.join(' ')}`,
  };
}

function checkDisk(home: string): Finding {
  const { bavail, bsize } = statfsSync(nearestExisting(layout(home).root));
  const freeGb = (bavail * bsize) / 1e9;
  const detail = `${freeGb.toFixed(1)} GB free`;
  if (freeGb >= LEAST_FREE_GB) return { detail };
  return {
    detail,
    fix: `Make ${LEAST_FREE_GB} GB of room, or set STEWARD_HOME to a folder on another disk.`,
  };
}

async function checkPort(home: string): Promise<Finding> {
  const { gateway = DEFAULT_GATEWAY_PORT, gatewayIsFixed } = readPorts(home);
  if (await isPortFree(gateway)) return { detail: `${gateway} is free` };
  const services = readState(home)?.processes.services;
  if (services && isRunning(services)) return { detail: `${gateway} is this stack's` };
  if (!gatewayIsFixed) return { detail: `${gateway} is in use; \`steward up\` will pick another` };
  return { detail: `${gateway} is in use`, fix: 'Free it, or run `steward up --port 0`.' };
}

async function checkStack(home: string): Promise<Finding> {
  const current = await status(home);
  if (!current.running) return { detail: 'not running; `steward up` starts it' };
  if (current.healthy) return { detail: 'healthy' };
  return {
    detail: describeProblems(current),
    fix: `See the logs in ${layout(home).logs}. \`steward down\` and \`steward up\` restart everything.`,
  };
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}
