import type { Playbook } from '@steward/api/agent_registry/v1/playbook';
import type { Scope } from '../scope';

/** One version, which never changes. Its steps are stored, so a run means the same under a later parser. */
export interface PlaybookRecord extends Scope, Omit<Playbook, 'id'> {
  /** `<playbook>/<version>` */
  _id: string;
  playbookId: string;
  introduction: string;
  /** What was given apart from the content, which a new version keeps. */
  given: { title?: string; tags: string[] };
  request?: string;
  removed?: true;
}
