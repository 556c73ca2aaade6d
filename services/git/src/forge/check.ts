import { StewardError } from '@steward/api';
import type { Check } from '@steward/api/git/v1/project';
import { ForgeError, inspectSignIn, locate, type Forge, type Rules } from '@steward/forge';
import { USE_PULL_REQUESTS } from '../origin/access';
import type { ProjectRecord, Settings } from '../projects/project';
import type { Context } from '../projects/repositories';
import { appOf, loginOf } from '../secrets/login';
import { FORGE_APP_ID, FORGE_APP_KEY, FORGE_TOKEN, forgeSecret } from '../secrets/vault';

type Finding = Pick<Check, 'ok' | 'detail'>;

/** A trial push runs none of the origin's hooks, so only the forge can say that a branch is protected. */
export async function checkForge(
  { runtime, cipher, forges }: Context,
  project: ProjectRecord,
): Promise<Check[]> {
  const { settings, origin } = project;
  const byPullRequest = settings.land === 'pull-request' || settings.review === 'forge';
  const isNeeded = byPullRequest || Boolean(settings.mergeLabel);
  const started = Date.now();
  const result = (finding: Finding) => [{ name: 'forge', ...finding, durationMs: Date.now() - started }];
  const [lacking, another] = [FORGE_APP_ID, FORGE_APP_KEY].filter(
    (name) => !forgeSecret(cipher, project, name),
  );
  if (lacking && !another)
    return result({
      ok: false,
      detail: `the App has no ${lacking}. Run "steward secret set ${lacking} --for forge".`,
    });
  const hasSignIn = appOf(cipher, project) ?? loginOf(runtime.config, cipher, project).token;
  if (!isNeeded && !(locate(origin) && hasSignIn)) return [];
  try {
    const forge = await forges(project);
    const mayWrite = await forge.mayWrite();
    const rules = await forge.rules(settings.target);
    if (!mayWrite || !rules) {
      const lack = mayWrite ? `does not show ${settings.target}` : 'may only read the repository';
      return result({ ok: false, detail: `${FORGE_TOKEN} ${lack}. Use a token of a user who may write.` });
    }
    const access = await inspectSignIn(forge, settings.target, rules, {
      pullRequests: isNeeded,
      issues: Boolean(settings.issueLabel),
    });
    const all = { ...rules, needsSignatures: rules.needsSignatures ?? access.needsSignatures };
    const findings = [
      byPullRequest ? forPullRequests(forge, all, settings) : forPushes(all, settings),
      ...forSignatures(all, settings),
      { ok: true, detail: `Steward signs in ${access.how}.` },
      ...access.problems.map((detail) => ({ ok: false, detail })),
      ...access.notes.map((detail) => ({ ok: true, detail })),
    ].sort((a, b) => Number(a.ok) - Number(b.ok));
    return result({
      ok: findings.every(({ ok }) => ok),
      detail: findings.map(({ detail }) => detail).join('\n'),
    });
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof StewardError)) throw error;
    // Pushes need no forge, and the origin may be on none.
    return isNeeded ? result({ ok: false, detail: error.message }) : [];
  }
}

const needsOf = ({ checks, approvals, others = [] }: Rules) => [
  ...checks.map(({ name }) => `the check ${name}`),
  ...(approvals > 0 ? [`${approvals} approving ${approvals === 1 ? 'review' : 'reviews'}`] : []),
  ...others,
];

function forPushes(rules: Rules, { target }: Settings): Finding {
  if (rules.refusesPushes === 'no') return { ok: true, detail: `${target} takes pushes` };
  if (rules.refusesPushes === 'yes')
    return { ok: false, detail: `${target} is protected, and refuses pushes. ${USE_PULL_REQUESTS}` };
  const needs = needsOf(rules);
  const state = needs.length > 0 ? `requires ${needs.join(', ')}` : 'is protected';
  return {
    ok: needs.length === 0,
    detail: `${target} ${state}, and may refuse pushes unless Steward can bypass its rules. ${USE_PULL_REQUESTS}`,
  };
}

function forSignatures({ needsSignatures }: Rules, { target, signingKey }: Settings): Finding[] {
  if (!needsSignatures) return [];
  const advice = signingKey
    ? "The forge must know the signing key as the committer's."
    : 'Steward has no key to sign them: steward project set --signing-key <key>';
  return [{ ok: Boolean(signingKey), detail: `${target} requires signed commits. ${advice}` }];
}

function forPullRequests(forge: Forge, rules: Rules, { target, forgeGate }: Settings): Finding {
  const { checks, obstacle, mustBeUpToDate } = rules;
  if (obstacle) return { ok: false, detail: obstacle };
  if (forgeGate && checks.length === 0) {
    const detail = `${target} requires no check, so nothing would test a change. Require one, or give --no-forge-gate.`;
    return { ok: false, detail };
  }
  const setting =
    forge.kind === 'github' ? 'Require branches to be up to date' : 'Block merge if pull request is outdated';
  const lines = [
    `pull requests into ${target} on ${forge.kind} wait for ${needsOf(rules).join(', ') || 'no check or review that the token can see'}`,
    !mustBeUpToDate && `Keep "${setting}" on, so that no untested tree can land.`,
  ];
  return { ok: true, detail: lines.filter(Boolean).join('\n') };
}
