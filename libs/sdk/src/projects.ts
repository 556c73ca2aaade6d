import { AlreadyExistsError, present } from '@steward/api';
import type {
  Branch,
  CheckProjectResponse,
  Project,
  ProjectSettings,
  Secret,
} from '@steward/api/git/v1/project';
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

export interface InitProjectResult {
  project: Project;
  /** False if the repository was a project already. */
  created: boolean;
  /** What was chosen for the caller and why, as sentences. */
  notes: string[];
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
  /** Changes the settings that are given. */
  updateProject(settings: Partial<ProjectSettings>): Promise<Project>;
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
  const updateProject = async (settings: Partial<ProjectSettings>) =>
    present((await api.projects.updateProject({ project, settings }, SLOW)).project);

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
