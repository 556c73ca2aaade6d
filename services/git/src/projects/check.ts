import { StewardError } from '@steward/api';
import type { Check, CheckProjectResponse } from '@steward/api/git/v1/project';
import { GitError } from '@steward/git';
import { checkForge } from '../forge/check';
import { checkIssues } from '../issues/check';
import { lfsProblem } from '../lfs/check';
import { checkMirror } from '../mirror/check';
import { checkedOutBranches } from '../origin/listing';
import { readConfig } from '../origin/local';
import type { Origin } from '../origin/origin';
import { push } from '../origin/push';
import { alreadyOn } from '../scan/clear';
import { explainSplit } from '../origin/source';
import type { ProjectRecord, Settings } from './project';
import type { Context } from './repositories';
import { requireRoomForPullRequests, trySigning } from './update';

const MINUTE_MS = 60_000;
// Besides the gate, the runner may have to clone, wait for a slot and run the setup.
const PREPARATION_MS = 60 * MINUTE_MS;

export async function checkProject(
  context: Context,
  project: ProjectRecord,
  signal: AbortSignal,
): Promise<CheckProjectResponse> {
  const { runtime, repositories } = context;
  const { settings } = project;
  const origin = await repositories.open(project);
  await origin.readClone();
  // The mirror goes first, since the others need it.
  const mirror = await timed('mirror', () => checkMirror(origin.mirror));
  const checks = [...(await timed('origin', () => checkOrigin(origin, settings))), ...mirror];
  checks.push(...(await checkForge(context, project)));
  checks.push(...(await checkIssues(context, project)));

  const commit = origin.tips().get(settings.target)?.commit;
  const lfs = commit && (await lfsProblem(origin.mirror, commit));
  if (lfs) checks.push({ name: 'lfs', ok: false, detail: lfs, durationMs: 0 });
  else if (commit && !settings.forgeGate) {
    const timeoutMs = settings.testTimeoutMs + PREPARATION_MS;
    const tried = await runtime
      .peers(project.cluster)
      .runner.tryGate({ projectId: project._id, commit }, { timeoutMs, signal });
    checks.push(...tried.checks);
  }
  const gate = checks.find(({ name, ok }) => name === 'gate' && ok);
  return {
    ok: checks.every(({ ok }) => ok),
    checks,
    // Gates share their machine with one another and with agents.
    suggestedTimeoutMs: gate && Math.max(1, Math.ceil((3 * gate.durationMs) / MINUTE_MS)) * MINUTE_MS,
  };
}

async function timed(
  name: string,
  check: () => Promise<Pick<Check, 'ok' | 'detail'> | undefined>,
): Promise<Check[]> {
  const started = Date.now();
  const finding = await check();
  return finding ? [{ name, ...finding, durationMs: Date.now() - started }] : [];
}

async function checkOrigin(origin: Origin, settings: Settings): Promise<Pick<Check, 'ok' | 'detail'>> {
  const { target } = settings;
  try {
    const split = explainSplit(await readConfig(), origin.url);
    if (split) return { ok: false, detail: split };
    await origin.fetch();
    const commit = await alreadyOn(origin, target);
    requireRoomForPullRequests(origin, settings);
    await trySigning(origin, settings);
    const checkout = (await checkedOutBranches(origin)).get(target);
    if (checkout)
      return {
        ok: true,
        detail: `${target} is checked out in ${checkout}, and will be fast-forwarded there`,
      };

    const { outcome, words } = await push(
      origin,
      [{ branch: target, from: commit, to: commit }],
      ['--dry-run'],
    );
    // A stale lease only means that the target has moved since the fetch.
    return outcome === 'accepted' || words.includes('stale info')
      ? { ok: true, detail: `${origin.url} can be fetched and pushed to` }
      : {
          ok: false,
          detail: `${origin.url} can be fetched but not pushed to. Use a login that may write.\n${words}`,
        };
  } catch (error) {
    if (!(error instanceof StewardError || error instanceof GitError)) throw error;
    return { ok: false, detail: error.message };
  }
}
