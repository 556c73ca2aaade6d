import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onPath, usefulPart } from '@steward/process';
import type { Program } from './catalog';
import { download } from './download';
import { thisMachine, type Release } from './releases';

const TOOL_TIMEOUT_MS = 20 * 60_000;

export interface Route {
  /** Completes "Installing MongoDB …". */
  description: string;
  /** Installs into a folder that does not exist yet, and returns the program's path. */
  install: (folder: string) => Promise<string>;
}

/** The ways in which this machine could get the program, best first. None needs root. */
export function routesFor(program: Program): Route[] {
  const { command, conda, apt, brew } = program;
  const has = (tool: string) => onPath(tool).length > 0;
  const release = program.release(thisMachine());
  const routes: Route[] = [];
  if (conda && has('micromamba')) routes.push(withMicromamba(conda, command));
  if (apt && has('apt-get') && has('dpkg')) routes.push(withApt(apt, command));
  if (release) routes.push(fromRelease(release));
  // It comes last, since it alone installs outside the cache, and picks the version itself.
  if (has('brew')) routes.push(withHomebrew(brew, command));
  return routes;
}

function withMicromamba(spec: string, command: string): Route {
  return {
    description: `with micromamba (conda-forge's ${spec})`,
    async install(folder) {
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      await run('micromamba', ['create', '--yes', '--quiet', '--prefix', folder, ...channel, spec]);
      return join(folder, 'bin', command);
    },
  };
}

function withApt(name: string, command: string): Route {
  return {
    description: `with apt (unpacking ${name})`,
    async install(folder) {
      const work = join(folder, 'apt');
      await mkdir(join(work, 'lists', 'partial'), { recursive: true });
      // The system's package lists may be empty or stale, and only root can refresh those.
      const ownLists = ['-o', `Dir::State::lists=${work}/lists`, '-o', `Dir::Cache=${work}`];
      await run('apt-get', ['download', name], work).catch(async () => {
        await run('apt-get', [...ownLists, 'update'], work);
        await run('apt-get', [...ownLists, 'download', name], work);
      });
      for (const file of await readdir(work)) {
        if (file.endsWith('.deb')) await run('dpkg', ['-x', join(work, file), folder]);
      }
      await rm(work, { recursive: true });
      const daemon = join(folder, 'usr', 'sbin', command);
      return existsSync(daemon) ? daemon : join(folder, 'usr', 'bin', command);
    },
  };
}

function withHomebrew(formula: string, command: string): Route {
  return {
    description: `with Homebrew (${formula})`,
    async install() {
      await run('brew', ['install', formula]);
      return join((await run('brew', ['--prefix', formula])).trim(), 'bin', command);
    },
  };
}

function fromRelease(release: Release): Route {
  return {
    description: `from ${release.url}`,
    async install(folder) {
      const archive = join(folder, 'release.tar.gz');
      await mkdir(folder, { recursive: true });
      await download(release, archive);
      const strip = `--strip-components=${release.hasTopFolder ? 1 : 0}`;
      await run('tar', ['-xzf', archive, '--no-same-owner', strip, '-C', folder]);
      await rm(archive);
      return join(folder, release.path);
    },
  };
}

async function run(tool: string, args: string[], cwd?: string): Promise<string> {
  const env = { ...process.env, HOMEBREW_NO_ANALYTICS: '1', HOMEBREW_NO_AUTO_UPDATE: '1' };
  try {
    const running = promisify(execFile)(tool, args, {
      cwd,
      env,
      timeout: TOOL_TIMEOUT_MS,
      maxBuffer: 2 ** 26,
    });
    running.child.stdin?.end();
    return (await running).stdout;
  } catch (cause) {
    throw new Error(usefulPart((cause as Error).message, 1000), { cause });
  }
}
