import { OWN_STATUS } from './conversation';
import { ForgeError } from './errors';
import type { RequiredCheck, Rules } from './forge';
import { REPO, type Api } from './http';

interface Branch {
  commit: { sha: string };
  protected: boolean;
  protection: {
    required_status_checks?: {
      enforcement_level?: string;
      contexts: string[];
      checks?: { context: string; app_id: number | null }[];
    };
  };
}

interface Rule {
  type: string;
  parameters?: {
    required_status_checks?: { context: string; integration_id?: number | null }[];
    strict_required_status_checks_policy?: boolean;
    required_approving_review_count?: number;
    require_code_owner_review?: boolean;
    require_last_push_approval?: boolean;
    required_review_thread_resolution?: boolean;
    allowed_merge_methods?: string[];
    workflows?: { path: string }[];
    required_deployment_environments?: string[];
    code_scanning_tools?: { tool: string }[];
  };
}

/** These are read elsewhere, or never stand in a merge's way. */
const understood = new Set([
  ...['pull_request', 'required_status_checks', 'required_signatures', 'required_linear_history'],
  ...['merge_queue', 'creation', 'deletion', 'non_fast_forward', 'copilot_code_review'],
]);

/** Private repositories on the free plan, and older servers, have no rulesets. */
export const rulesetsOf = (api: Api, branch: string): Promise<Rule[]> =>
  api.list<Rule>(`GET ${REPO}/rules/branches/{branch}`, { branch }).catch((error: unknown) => {
    if (error instanceof ForgeError && (error.status === 404 || /upgrade to github/i.test(error.words)))
      return [];
    throw error;
  });

export async function githubRules(api: Api, name: string): Promise<Rules | undefined> {
  const branch = await api.find<Branch>(`GET ${REPO}/branches/{branch}`, { branch: name });
  if (!branch) return undefined;
  const rules = await rulesetsOf(api, name);
  const has = (type: string) => rules.some((rule) => rule.type === type);
  const given = rules.map(({ parameters = {} }) => parameters);
  const classic = branch.protection.required_status_checks;
  const apps = new Map([
    ...(classic && classic.enforcement_level !== 'off' ? classic.contexts : []).map(
      (context) => [context, classic?.checks?.find((it) => it.context === context)?.app_id] as const,
    ),
    ...given
      .flatMap((it) => it.required_status_checks ?? [])
      .map((it) => [it.context, it.integration_id] as const),
  ]);
  const requiresOwnStatus = apps.delete(OWN_STATUS) || undefined;
  return {
    requiresOwnStatus,
    tip: branch.commit.sha,
    refusesPushes: branch.protected || rules.length > 0 ? 'perhaps' : 'no',
    checks: [...apps].map(([context, app]) => toRequired(context, app ?? -1)),
    approvals: Math.max(0, ...given.map((it) => it.required_approving_review_count ?? 0)),
    mustBeUpToDate: given.some((it) => it.strict_required_status_checks_policy) || undefined,
    needsSignatures: has('required_signatures') || undefined,
    others: [...new Set(rules.flatMap(namesOf))],
    obstacle: has('merge_queue')
      ? `${name} takes changes only from GitHub's own merge queue. Turn that rule off.`
      : undefined,
  };
}

/** A rule may name the App that a check must come from. A commit status does not say which that was. */
const toRequired = (name: string, wanted: number): RequiredCheck => ({
  name,
  matches: (check, app) => check === name && (wanted <= 0 || app === undefined || app === wanted),
});

function namesOf({ type, parameters: it = {} }: Rule): string[] {
  const names = [
    ...(it.workflows ?? []).map(({ path }) => `the workflow ${path}`),
    ...(it.required_deployment_environments ?? []).map((name) => `a deployment to ${name}`),
    ...(it.code_scanning_tools ?? []).map(({ tool }) => `a code scan by ${tool}`),
    ...(it.require_code_owner_review ? ["a code owner's review"] : []),
    ...(it.require_last_push_approval ? ['an approval of the last push'] : []),
    ...(it.required_review_thread_resolution ? ['resolved conversations'] : []),
  ];
  return names.length > 0 || understood.has(type) ? names : [`the rule ${type}`];
}
