import { AlreadyExistsError, present } from '@steward/api';
import type {
  Branch,
  CheckProjectResponse,
  Project,
  ProjectSettings,
  RemoveProjectResponse,
  Secret,
} from '@steward/api/git/v1/project';
import type { ApplyProjectResponse, ExportProjectResponse } from '@steward/api/git/v1/project_file';
import { SLOW, type Connection } from './connection/connection';

export interface InitProjectInput extends Partial<ProjectSettings> {
  /** A URL, or an absolute path on the git service's machine. A path that has a remote lands on the remote. */
  source: string;
  /** For an HTTP origin. Stored as the secret FORGE_TOKEN. */
  originToken?: string;
  /** For an SSH origin: a private key. Stored as the secret FORGE_SSH_KEY. */
  originSshKey?: string;
  /** Your git identity, for a new project's committer. Defaults to the one in `source`, if that is a path. */
  caller?: { name: string; email: string };
}

type SettingsUpdate = Omit<InitProjectInput, 'source' | 'caller'>;

export interface InitProjectResult {
  project: Project;
  /** False if the repository was a project already. */
  created: boolean;
  /** What was chosen for the caller and why, as sentences. */
  notes: string[];
}

export interface ApplyProjectOptions {
  /** Only works out the difference. */
  dryRun?: boolean;
  /** Removes what the file's `agents`, `roles`, `playbooks` and `budgets` leave out, if it has that section. */
  prune?: boolean;
  /** From a dry run. Refused with `project_changed` unless the difference is still the one that it showed. */
  digest?: string;
}

export interface ProjectCalls {
  /**
   * Registers a repository, with the merge steward `m-steward-1` and the recovery steward `r-steward-1`.
   * Detects the settings that are not given. Repeating it applies the settings to the same project.
   * Refused with `no_gate` if no test command is given or found.
   */
  initProject(input: InitProjectInput): Promise<InitProjectResult>;
  getProject(): Promise<Project>;
  /** The cluster's projects, by name. */
  listProjects(): Promise<Project[]>;
  /** Changes the settings that are given. With `origin`, for a repository that has moved, it takes a login there. */
  updateProject(settings: SettingsUpdate): Promise<Project>;
  /** The settings, agents, roles, playbooks and budgets as YAML, with no name, origin or secret. */
  exportProject(): Promise<ExportProjectResponse>;
  /** Makes all the changes of such a file, or none. What it leaves out stays, and is listed as `kept`. */
  applyProject(yaml: string, options?: ApplyProjectOptions): Promise<ApplyProjectResponse>;
  /**
   * Removes the project of this name or id with all its records, and leaves its origin as it is. Refused with
   * `unlanded_work` if work would be lost, unless `force` is set. `dryRun` only lists that work.
   */
  removeProject(
    name: string,
    options?: { force?: boolean; dryRun?: boolean },
  ): Promise<RemoveProjectResponse>;
  /** Tries the origin, the setup and the gate on the target. Takes as long as they do. */
  checkProject(): Promise<CheckProjectResponse>;
  /** Stops dispatch. Running sessions and the merge queue go on. */
  pauseProject(): Promise<Project>;
  resumeProject(): Promise<Project>;
  /** Stores a secret for any of `gate`, `agent`, `playbook` and `forge`. It cannot be read back. */
  setSecret(secret: { name: string; value: string; purposes: string[] }): Promise<Secret>;
  listSecrets(): Promise<Secret[]>;
  removeSecret(name: string): Promise<Secret>;
  /** The task branches in the mirror. */
  listBranches(): Promise<Branch[]>;
  /** Unlanded work stays under its task. Refused with `branch_in_use` while that is in progress or in review. */
  deleteBranch(name: string): Promise<Branch>;
  /** What git needs to fetch from the project's mirror: its URL, and HTTP headers that hold this connection's token. */
  getGitAccess(): Promise<{ url: string; headers: Record<string, string> }>;
}

const firstStewards = { 'm-steward-1': 'merge', 'r-steward-1': 'recovery' };

export function projectCalls(api: Connection, project: string): ProjectCalls {
  const getProject = async () => present((await api.projects.getProject({ project })).project);
  const updateProject = async ({ originToken, originSshKey, ...settings }: SettingsUpdate) =>
    present(
      (await api.projects.updateProject({ project, settings, originToken, originSshKey }, SLOW)).project,
    );

  return {
    async initProject({ source, originToken, originSshKey, caller, ...settings }) {
      const result = await api.projects.createProject(
        { source, originToken, originSshKey, caller, settings },
        SLOW,
      );
      const made = present(result.project);
      for (const [name, stewardFocus] of Object.entries(firstStewards)) {
        await api.agents
          .registerAgent({ project: made.id, name, role: 'steward', settings: { stewardFocus } })
          .catch((error: unknown) => {
            if (!(error instanceof AlreadyExistsError)) throw error;
          });
      }
      return { ...result, project: made };
    },
    getProject,
    listProjects: async () => (await api.projects.listProjects({})).projects,
    updateProject,
    exportProject: () => api.projectFiles.exportProject({ project }),
    applyProject: (yaml, options) => api.projectFiles.applyProject({ ...options, project, yaml }, SLOW),
    removeProject: (name, options) => api.projects.removeProject({ ...options, project: name }, SLOW),
    // The service bounds this by the project's own timeouts.
    checkProject: () => api.projects.checkProject({ project }, { timeoutMs: Infinity }),
    pauseProject: () => updateProject({ paused: true }),
    resumeProject: () => updateProject({ paused: false }),
    setSecret: async (secret) => present((await api.projects.setSecret({ project, ...secret })).secret),
    listSecrets: async () => (await api.projects.listSecrets({ project })).secrets,
    removeSecret: async (name) => present((await api.projects.removeSecret({ project, name })).secret),
    listBranches: async () => (await api.projects.listBranches({ project }, SLOW)).branches,
    deleteBranch: async (name) => present((await api.projects.deleteBranch({ project, name }, SLOW)).branch),
    async getGitAccess() {
      const { gitPath } = await getProject();
      const { address, token, cluster } = api.access;
      return {
        url: new URL(gitPath, address.includes('://') ? address : `http://${address}`).href,
        headers: { Authorization: `Bearer ${token}`, ...(cluster && { 'Steward-Cluster': cluster }) },
      };
    },
  };
}
