import { StewardError } from '@steward/api';
import type { Check } from '@steward/api/git/v1/project';
import { ForgeError, trackerOf } from '@steward/forge';
import type { ProjectRecord } from '../projects/project';
import type { Context } from '../projects/repositories';

/** Reads what an intake would. The check of the forge says whether Steward may also write to issues. */
export async function checkIssues({ forges }: Context, project: ProjectRecord): Promise<Check[]> {
  const label = project.settings.issueLabel;
  if (!label) return [];
  const started = Date.now();
  const result = (ok: boolean, detail: string) => [
    { name: 'issues', ok, detail, durationMs: Date.now() - started },
  ];
  try {
    const forge = await forges(project);
    const tracker = trackerOf(forge);
    const isIt = (name: string) => name.toLowerCase() === label.toLowerCase();
    const found = (await tracker.labelled(label)).filter(({ labels }) => labels.some(isIt));
    await tracker.read([found[0]?.number ?? 1]);
    await tracker.writersAmong([await forge.account()]);
    const count = found.length === 1 ? '1 open issue has' : `${found.length} open issues have`;
    return result(true, `${count} the label "${label}"`);
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof StewardError)) throw error;
    return result(false, `${error.message}\n--issue-label needs a token that may read and write issues.`);
  }
}
