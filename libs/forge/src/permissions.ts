import { ForgeError, RateLimitedError, unless } from './errors';
import type { Forge, Rules } from './forge';
import { REPO } from './http';
import type { App } from './sign-in';

/** What a project uses its forge for. */
interface Needs {
  pullRequests: boolean;
  issues: boolean;
}

interface Findings {
  /** Follows "signs in". */
  how: string;
  problems: string[];
  notes: string[];
}

/** By the prefix that GitHub gives each kind. */
const tokenKinds = [
  ['github_pat_', 'a fine-grained token'],
  ['ghs_', "an App's token"],
  ['ghu_', "an App's token for a user"],
  ['gho_', 'an OAuth token'],
] as const;

/** Says how Steward is signed in, and what it may not do. It changes nothing on the forge. */
export async function inspectSignIn(
  forge: Forge,
  target: string,
  rules: Rules,
  needs: Needs,
): Promise<Findings & { needsSignatures?: boolean }> {
  const { signIn } = forge.api;
  const findings =
    typeof signIn !== 'string'
      ? await ofApp(signIn, needs)
      : forge.kind === 'github'
        ? await ofGithubToken(forge, signIn)
        : { how: 'with an access token', problems: [], notes: [] };

  // An App's permissions can be read. A token's can only be tried.
  for (const trial of typeof signIn === 'string' ? trialsOf(forge, target, rules, needs) : []) {
    await trial().catch((error: unknown) => {
      if (!(error instanceof ForgeError) || error instanceof RateLimitedError) throw error;
      findings.problems.push(error.message);
    });
  }
  if (rules.refusesPushes === 'no') return findings;
  const needsSignatures = await protectionNeedsSignatures(forge, target);
  if (needsSignatures === undefined && !rules.needsSignatures)
    findings.notes.push(
      `Only an admin can read whether a branch protection rule of ${target} requires signed commits.`,
    );
  return { ...findings, needsSignatures };
}

async function ofApp(app: App, needs: Needs): Promise<Findings> {
  const { app_slug, permissions } = await app.installation();
  const wanted = {
    contents: 'write',
    ...(needs.pullRequests && { pull_requests: 'write', statuses: 'write', checks: 'read' }),
    ...(needs.issues && { issues: 'write' }),
  };
  const lacks = (name: string, level = 'write') => ![level, 'write'].includes(permissions[name] ?? '');
  const lacking = Object.entries(wanted).flatMap(([name, level]) =>
    lacks(name, level) ? `${name}=${level}` : [],
  );
  return {
    how: `as the GitHub App ${app_slug}`,
    problems:
      lacking.length > 0
        ? [
            `The App needs the permissions ${lacking.join(', ')}. Add them, and accept them for its installation.`,
          ]
        : [],
    notes: [
      lacks('workflows') && 'Without workflows=write, a change to .github/workflows is refused.',
      needs.pullRequests &&
        lacks('actions') &&
        'Without actions=write, a cancelled job cannot be run again on its commit.',
    ].filter((note) => note !== false),
  };
}

async function ofGithubToken({ api }: Forge, token: string): Promise<Findings> {
  const { data, headers } = await api.send(`GET ${REPO}`);
  const scopes = headers['x-oauth-scopes']?.toString().split(/,\s*/);
  const [, kind = scopes ? 'a classic token' : 'a token'] =
    tokenKinds.find(([it]) => token.startsWith(it)) ?? [];
  const findings: Findings = { how: `with ${kind}`, problems: [], notes: [] };
  const expiry = headers['github-authentication-token-expiration'];
  if (/^gh[su]_/.test(token)) {
    findings.problems.push(
      `FORGE_TOKEN is ${kind}, which ends within hours. Set FORGE_APP_ID and FORGE_APP_KEY, and Steward renews its own.`,
    );
  } else if (expiry) findings.notes.push(`The token expires on ${expiry}.`);
  // Only classic and OAuth tokens have scopes.
  if (!scopes || /^(github_pat|gh[su])_/.test(token)) return findings;
  const isEnough = (scope: string) =>
    scope === 'repo' || (scope === 'public_repo' && !(data as { private: boolean }).private);
  if (!scopes.some(isEnough)) findings.problems.push('FORGE_TOKEN needs the scope repo.');
  if (!scopes.includes('workflow'))
    findings.notes.push('Without the scope workflow, a change to .github/workflows is refused.');
  return findings;
}

/** Each write is one that cannot be carried out. A token that may not make it is refused before that is seen. */
function trialsOf(forge: Forge, target: string, rules: Rules, needs: Needs): (() => Promise<unknown>)[] {
  const { api, kind } = forge;
  const asksAboutPeople = async () => {
    const account = await forge.account();
    const others = kind === 'gitea' ? await api.call<{ login: string }[]>(`GET ${REPO}/assignees`) : [];
    return forge.hasWriteAccess(others.find(({ login }) => login !== account)?.login ?? account);
  };
  const status = { sha: '0'.repeat(40), state: 'pending', context: 'trial' };
  return [
    (needs.pullRequests || needs.issues) && asksAboutPeople,
    needs.pullRequests &&
      (() => forge.open(target, target, { title: 'A trial', body: '' }).catch(unless(422))),
    needs.pullRequests && rules.checks.length > 0 && (() => forge.checks(rules.tip)),
    // Gitea's statuses come with the repository, and its comments with the issues.
    needs.pullRequests &&
      kind === 'github' &&
      (() => api.call(`POST ${REPO}/statuses/{sha}`, status).catch(unless(404, 422))),
    (needs.issues || (needs.pullRequests && kind === 'gitea')) &&
      (() => api.find(`PATCH ${REPO}/issues/comments/0`, { body: 'A trial' })),
  ].filter((trial) => trial !== false);
}

interface Protection {
  required_signatures?: { enabled: boolean };
  require_signed_commits?: boolean;
}

/** Undefined if the token may not know. */
async function protectionNeedsSignatures({ api, kind }: Forge, branch: string): Promise<boolean | undefined> {
  const path = kind === 'github' ? 'branches/{branch}/protection' : 'branch_protections/{branch}';
  try {
    const protection = await api.call<Protection>(`GET ${REPO}/${path}`, { branch });
    return protection.required_signatures?.enabled ?? protection.require_signed_commits ?? false;
  } catch (error) {
    unless(403, 404)(error);
    return /not protected/i.test((error as ForgeError).words) ? false : undefined;
  }
}
