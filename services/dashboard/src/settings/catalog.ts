// How the project's settings are shown. One that the API has and this lacks is shown too, under "Other".
import { ProjectSettings, type Project } from '@steward/api/git/v1/project';
import { formatDuration, parseDuration } from '@steward/duration';
import { FieldError } from '../api/transport';
import { listOf, type Values } from '../parts/field';

type Name = keyof ProjectSettings;

export interface Look {
  label: string;
  hint?: string;
  placeholder?: string;
  options?: readonly string[] | Record<string, string>;
  /** A command, which may have several lines. */
  command?: boolean;
}

export type Group = Partial<Record<Name, Look>>;

const described: Record<string, Group> = {
  Gate: {
    test: { label: 'Test command', hint: 'What must pass before a change lands.', command: true },
    setup: { label: 'Setup command', hint: 'Installs dependencies for gates and sessions.', command: true },
    testTimeoutMs: { label: 'Test timeout' },
    retest: {
      label: 'Retest command',
      hint: 'Runs only the tests listed in the file $STEWARD_FAILED_TESTS.',
      placeholder: 'detected',
      command: true,
    },
    testReport: {
      label: 'Test report',
      hint: 'A glob of the JUnit XML that the gate writes.',
      placeholder: 'detected',
    },
    exclusiveGate: { label: 'One gate at a time on a machine', hint: 'For suites with a fixed port.' },
    guardGate: {
      label: 'Guard the gate',
      hint: 'A change that weakens the gate or its tests waits for approval.',
    },
  },
  Landing: {
    target: { label: 'Target branch' },
    strategy: { label: 'Strategy', options: ['squash', 'merge', 'rebase'] },
    batch: { label: 'Most tasks in one landing', placeholder: 'adaptive' },
    land: { label: 'Land by', options: { push: 'a push', 'pull-request': 'a pull request' } },
    forge: { label: 'Forge', options: { '': 'detected', github: 'GitHub', gitea: 'Gitea' } },
    review: {
      label: 'Review tasks',
      options: { steward: 'in Steward', forge: 'on the forge, one pull request each' },
    },
    mergeLabel: { label: 'Merge label', hint: 'Pull requests with this label go into the queue.' },
    protect: { label: 'Protected paths', hint: 'A change to these waits for approval. One glob a line.' },
    keepBranch: { label: 'Branches to keep', hint: 'Never deleted after landing. One glob a line.' },
    autoMerge: { label: 'Land without approval', hint: 'Otherwise a change that passes waits for a person.' },
    push: { label: 'Push to the origin', hint: 'Otherwise tested commits wait in the mirror.' },
    forgeGate: { label: "The forge's checks are the only gate" },
    deleteBranch: { label: 'Delete a branch that has landed' },
  },
  Issues: {
    issueLabel: {
      label: 'Issue label',
      hint: "The forge's issues with this label are taken in.",
      placeholder: 'none',
    },
    issuesAs: { label: 'An issue becomes', options: { tasks: 'a task', goals: 'a goal for the director' } },
  },
  Commits: {
    commitTemplate: {
      label: 'Message template',
      hint: 'With {subject}, {body}, {title} and {id}.',
      placeholder: "the author's message",
      command: true,
    },
    authorName: { label: 'Author name', placeholder: "the agent's name" },
    authorEmail: { label: 'Author email', placeholder: "made from the agent's name" },
    committerName: { label: 'Committer name' },
    committerEmail: { label: 'Committer email' },
    signingKey: { label: 'Signing key', hint: "As git's user.signingKey.", placeholder: 'not signed' },
    signingFormat: { label: 'Signing format', options: ['openpgp', 'ssh', 'x509'] },
  },
  Sandbox: {
    allowHost: {
      label: 'Hosts to allow',
      hint: 'Besides the provider and the package registries. One a line.',
    },
    allowRead: { label: 'Paths to read', hint: "On the runner's machine. One a line." },
    allowWrite: { label: 'Paths to write', hint: "On the runner's machine. One a line." },
    sandbox: {
      label: 'Run in a sandbox',
      hint: "Otherwise agents and gates have all of the runner's access.",
    },
  },
  Sessions: {
    leaseMs: { label: 'Lease', hint: 'How long a claim outlasts its last sign of life.' },
    stuckAfterMs: { label: 'A task is stuck after', hint: 'Without progress.' },
    stuckMergeAfterMs: { label: 'A change is stuck after', hint: 'Testing or merging.' },
    removeWorktree: { label: 'Remove a worktree once its work is saved' },
  },
};

const all = Object.keys(ProjectSettings.fromPartial({})) as Name[];
const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
export const removalOf = (name: string) => `remove${capital(name)}`;
/** These have controls of their own. */
const elsewhere = ['name', 'origin', 'paused', 'env', 'copy', ...all.map(removalOf)];
const others = all.filter(
  (name) => !elsewhere.includes(name) && !Object.values(described).some((it) => name in it),
);
const labelOf = (name: string) =>
  capital(name.replace(/Ms$/, '').replace(/[A-Z]/g, (it) => ` ${it.toLowerCase()}`));

export const groups: Record<string, Group> = {
  ...described,
  ...(others.length > 0 && {
    Other: Object.fromEntries(others.map((name) => [name, { label: labelOf(name) }])),
  }),
};

export const valueOf = (project: Project, name: string) => project[name as keyof Project];

export function textOf(project: Project, name: string): string {
  const value = valueOf(project, name);
  if (Array.isArray(value)) return value.join('\n');
  if (typeof value === 'boolean') return value ? 'true' : '';
  if (typeof value !== 'number' || !name.endsWith('Ms')) return String(value ?? '');
  return parseDuration(formatDuration(value)) === value ? formatDuration(value) : `${value}ms`;
}

/** The request for the fields that were edited. A list loses only the items that were seen and taken out. */
export function changeOf(project: Project, edited: Values, before: Values): Partial<ProjectSettings> {
  const entries = Object.entries(edited).flatMap(([name, text = '']): [string, unknown][] => {
    const value = valueOf(project, name);
    if (typeof value === 'boolean') return [[name, text === 'true']];
    if (Array.isArray(value)) {
      const [items, seen] = [listOf(text), listOf(before[name])];
      return [
        [name, items],
        [removalOf(name), value.filter((item) => seen.includes(item) && !items.includes(item))],
      ];
    }
    if (name.endsWith('Ms')) {
      const ms = parseDuration(text.replaceAll(' ', ''));
      if (ms === undefined || !Number.isSafeInteger(ms))
        throw new FieldError(name, 'give a duration with its unit, such as 30s, 10m or 2h');
      return [[name, ms]];
    }
    if (name !== 'batch') return [[name, text]];
    if (!/^(\d{0,9}|adaptive)$/.test(text.trim()))
      throw new FieldError(name, 'give a whole number, or leave it empty for adaptive');
    return [[name, Number(text) || 0]];
  });
  return Object.fromEntries(entries);
}
