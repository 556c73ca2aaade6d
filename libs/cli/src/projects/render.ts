import type { Project } from '@steward/sdk';
import { paintState } from '../output/colour';
import { fields } from '../output/layout';
import { duration } from '../output/time';

const onOff = (setting: boolean) => (setting ? 'on' : 'off');

/** Each setting is labelled with its flag's name. */
export function renderProject(project: Project): string {
  return fields({
    name: project.name,
    id: project.id,
    dispatch: project.paused && paintState('paused'),
    origin: project.origin,
    path: project.path !== project.origin && project.path,
    target: project.target,
    test: project.test || 'none',
    'test-timeout': duration(project.testTimeoutMs),
    retest: project.retest ?? 'detected',
    'test-report': project.testReport ?? 'detected',
    setup: project.setup || 'none',
    env: project.env.join(', '),
    copy: project.copy.join(', '),
    'exclusive-gate': onOff(project.exclusiveGate),
    strategy: project.strategy,
    'commit-template': project.commitTemplate,
    batch: project.batch ?? 'adaptive',
    land: project.land,
    forge: project.forge,
    'forge-gate': project.land !== 'push' && onOff(project.forgeGate),
    'issue-label': project.issueLabel,
    'issues-as': project.issueLabel && project.issuesAs,
    review: project.review === 'forge' && project.review,
    'merge-label': project.mergeLabel,
    'auto-merge': onOff(project.autoMerge),
    protect: project.protect.join(', '),
    'guard-gate': onOff(project.guardGate),
    push: onOff(project.push),
    'remove-worktree': onOff(project.removeWorktree),
    'delete-branch': onOff(project.deleteBranch),
    'keep-branch': project.keepBranch.join(', ') || 'none',
    sandbox: onOff(project.sandbox),
    'allow-host': project.allowHost.join(', '),
    'allow-read': project.allowRead.join(', '),
    'allow-write': project.allowWrite.join(', '),
    lease: duration(project.leaseMs),
    'stuck-after': duration(project.stuckAfterMs),
    'stuck-merge-after': duration(project.stuckMergeAfterMs),
    'author-name': project.authorName,
    'author-email': project.authorEmail,
    committer: `${project.committerName} <${project.committerEmail}>`,
    'signing-key': project.signingKey && `${project.signingKey} (${project.signingFormat})`,
  });
}

export function renderEssentials(project: Project): string {
  const { origin, target, test, setup, committerName, committerEmail } = project;
  return fields({
    origin,
    target,
    test,
    setup: setup || 'none',
    sandbox: onOff(project.sandbox),
    committer: `${committerName} <${committerEmail}>`,
  });
}
