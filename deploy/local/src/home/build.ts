import { existsSync, readFileSync } from 'node:fs';
import { compareBuilds, thisBuild } from '@steward/local-access';
import { isRunning } from '@steward/process';
import { writeAtomically } from './files';
import { layout } from './layout';
import { readState } from './state';

/** Its supervisor noted no build. */
const FIRST_RELEASE = { version: '0.1.0', id: '' };

/** The running stack's build, if it is not this program's. */
export function otherBuild(home: string) {
  const state = readState(home);
  const supervisor = state?.processes.supervisor;
  if (!supervisor) return undefined;
  const build = state.build ?? FIRST_RELEASE;
  const relation = compareBuilds(build, thisBuild());
  if (relation === 'same' || !isRunning(supervisor)) return undefined;
  const name = relation === 'rebuilt' ? `another build of ${build.version}` : build.version;
  return { name, isNewer: relation === 'newer', supervisor, settings: state.settings };
}

export function describeOtherBuild(home: string): string | undefined {
  const other = otherBuild(home);
  if (!other) return undefined;
  const wayOut = other.isNewer ? 'Upgrade this command.' : '`steward up` restarts it, and loses no work.';
  return `the running stack is ${other.name}, and this command is ${thisBuild().version}. ${wayOut}`;
}

/** Why this program must leave the home's data alone, if a later version has used it. */
export function whyTooOld(home: string): string | undefined {
  const own = thisBuild();
  const version = lastVersion(home);
  if (!version || compareBuilds({ ...own, version }, own) !== 'newer') return undefined;
  return `the data in ${home} is that of Steward ${version}, and this is ${own.version}. Install ${version} or later. To go back, restore an earlier backup into a new STEWARD_HOME.`;
}

export function noteVersion(home: string, version: string): void {
  if (lastVersion(home) !== version) writeAtomically(layout(home).version, `${version}\n`, { flush: true });
}

function lastVersion(home: string): string | undefined {
  const path = layout(home).version;
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}
