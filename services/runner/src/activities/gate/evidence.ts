import { statSync } from 'node:fs';
import type { Evidence } from '@steward/api/internal/task/v1/gate';
import {
  findSuspects,
  retestCommand,
  type ChangedPaths,
  type Failure,
  type Files,
} from '@steward/test-evidence';
import type { Context } from '../../host';
import type { GateCheckout, GateRequest } from '../../workspace';

const MOST_PATHS = 2000;
// These keep the verdict far below the largest message that the service takes.
const SENT_CHANGES = 100;
const SENT_PATHS = 50;
const shorten = (path: string) => path.slice(0, 200).toWellFormed();

export interface GateJob extends GateRequest {
  gateId: string;
  probeOf?: string;
}

/** What `failureReader` needs besides the files. The workspace is reused, so only what is newer than its stamp counts. */
export function readOptions({ settings }: GateRequest, { stamp }: GateCheckout) {
  const since = statSync(stamp, { throwIfNoEntry: false })?.ctimeMs ?? Infinity;
  return { since, testReport: settings.testReport, secrets: settings.masked };
}

/** Evidence only saves time, so a fault in gathering it must not cost the verdict. */
export async function gatherEvidence(
  context: Context,
  job: GateJob,
  checkout: GateCheckout,
  read: () => { failure: Failure; files: Files },
): Promise<Evidence | undefined> {
  const { gateId, probeOf, settings } = job;
  try {
    const { failure, files } = read();
    const { tests, otherFailure, anyPassed, passages } = failure;
    if (tests.length === 0 && !passages.some(Boolean)) return undefined;
    const changes = await changedPaths(context, job, checkout);
    return {
      tests,
      otherFailure,
      anyPassed,
      retestable:
        !probeOf && tests.length > 0 && !!(settings.retest ?? retestCommand(settings.test, tests, files)),
      suspects: findSuspects(failure, changes, files)
        .slice(0, SENT_CHANGES)
        .map((suspect) => ({ ...suspect, path: shorten(suspect.path) })),
      // A blamed change is the last of its gate.
      changes: (tests.length > 0 ? changes.slice(-SENT_CHANGES) : []).map(({ taskId, paths }) => ({
        taskId,
        paths: paths.slice(0, SENT_PATHS).map(shorten),
      })),
    };
  } catch (err) {
    context.runtime.log.warn({ err, gateId }, "a gate's failure could not be read");
    return undefined;
  }
}

/** Each link of the chain is compared with the one before it, all in one call of git. */
async function changedPaths(
  { peers }: Context,
  job: GateJob,
  checkout: GateCheckout,
): Promise<ChangedPaths[]> {
  const { taskIds, linkCommits } = await peers.gates.getGateDetails({ gateId: job.gateId });
  const changes = new Map<string, ChangedPaths>();
  let input = '';
  for (const [index, commit] of linkCommits.entries()) {
    const [taskId, before = job.baseCommit] = [taskIds[index], linkCommits[index - 1]];
    if (taskId === undefined || commit === before) continue;
    changes.set(commit, { taskId, paths: [] });
    input += `${commit} ${before}\n`;
  }
  if (input === '') return [];
  const { stdout } = await checkout.git(['diff-tree', '--stdin', '-r', '-z', '--raw', '--no-renames'], {
    input,
  });
  let paths: string[] = [];
  for (const [, path, commit = ''] of stdout.matchAll(/:[^\0]*\0([^\0]*)\0|([^\0]+)\0/g)) {
    if (path === undefined) paths = changes.get(commit)?.paths ?? [];
    else if (paths.length < MOST_PATHS) paths.push(path);
  }
  return [...changes.values()];
}
