import { present } from '@steward/api';
import type {
  CheckPlaybookResponse,
  CreatePlaybookRequest,
  Playbook,
} from '@steward/api/agent_registry/v1/playbook';
import type { Connection } from './connection/connection';
import type { Input } from './input';

/** `playbook` is an id, or a title that only one has. */
export interface PlaybookCalls {
  /** `content` is Markdown. `title` defaults to its front matter's, or its top heading. A fault names its line. */
  createPlaybook(input: Input<CreatePlaybookRequest, 'content'>): Promise<Playbook>;
  /** Defaults to the newest version. */
  getPlaybook(playbook: string, options?: { version?: number }): Promise<Playbook>;
  /** The newest versions, by title. */
  listPlaybooks(): Promise<Playbook[]>;
  /** Stores a new version for later runs, unless nothing differs. Fails if one of its stewards could not run it, or with `version_changed` if `baseVersion` is not the newest. */
  updatePlaybook(
    playbook: string,
    changes: Partial<Pick<Playbook, 'title' | 'content' | 'tags'>> & { baseVersion?: number },
  ): Promise<Playbook>;
  /** The steps of this Markdown, and its faults by line. Nothing is stored or run. */
  checkPlaybook(content: string): Promise<CheckPlaybookResponse>;
  /** Those that ship with Steward. `createPlaybook` takes the `content` of one. */
  getBuiltInPlaybooks(): Promise<Playbook[]>;
  /** Refused with `in_use` while a steward has it. */
  removePlaybook(playbook: string): Promise<Playbook>;
}

export function playbookCalls(api: Connection, project: string): PlaybookCalls {
  return {
    createPlaybook: async (input) =>
      present((await api.playbooks.createPlaybook({ ...input, project })).playbook),
    getPlaybook: async (playbook, options) =>
      present((await api.playbooks.getPlaybook({ ...options, project, playbook })).playbook),
    listPlaybooks: async () => (await api.playbooks.listPlaybooks({ project })).playbooks,
    updatePlaybook: async (playbook, { tags, ...changes }) => {
      const request = { ...changes, project, playbook, tags: tags && { values: tags } };
      return present((await api.playbooks.updatePlaybook(request)).playbook);
    },
    checkPlaybook: (content) => api.playbooks.checkPlaybook({ content }),
    getBuiltInPlaybooks: async () => (await api.playbooks.getBuiltInPlaybooks({})).playbooks,
    removePlaybook: async (playbook) =>
      present((await api.playbooks.removePlaybook({ project, playbook })).playbook),
  };
}
