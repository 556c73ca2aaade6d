import type { IssueLink } from '@steward/api/task/v1/issue';

/** What an issue says, as a worker or a director is given it. */
export interface Brief {
  title: string;
  description: string;
  issue: IssueLink;
}

/** Something to pass on. Its `id` keeps it from being passed on twice. */
export interface Note {
  id: string;
  sender: string;
  content: string;
  /** It quotes somebody without write access. */
  untrusted?: boolean;
}

/** What is known of one issue, and what is still to be done about it. */
export interface Tracked {
  number: number;
  /** These are as it was last read. */
  url?: string;
  title?: string;
  createdAt?: Date;
  isOpen?: boolean;
  /** The digest of its text, and the request that stood when that text was first seen. */
  seen?: { digest: string; under?: string };

  /** The event that last asked for work: a labelling, or a reopening with the label on. Each is answered once. */
  request?: string;
  /** Set while that request is granted, to the label that it was made with. */
  label?: string;
  /** Why it was not, or why an edit since then has not been taken. */
  refusal?: 'labeller' | 'reopener' | 'edit';
  withdrawal?: 'closed' | 'unlabelled' | 'gone';
  /** The digest of the text that the work has, and the comments that it has been given. */
  accepted?: string;
  heard?: string[];

  /** These three are owed to the work, and unset as it gets them. */
  order?: 'start' | 'stop';
  brief?: Brief;
  notes?: Note[];

  taskId?: string;
  planId?: string;
  /** The tasks of a goal that were cancelled with the issue, and come back with it. */
  stopped?: string[];
  /** For the director, until it is sent, and then until it is answered. */
  mail?: (Note & { kind: 'goal' | 'message' })[];
  awaited?: { director: string; sequence: number };

  /** It has been closed since its work landed. */
  settled?: true;
  /** Steward is reopening it, which asks for nothing. */
  reopening?: true;
  /** What Steward's comment says. */
  said?: string;
}

export interface IssueRecord extends Tracked {
  _id: string;
  cluster: string;
  projectId: string;
  /** Advanced by each write, which is refused if another came first. */
  version: number;
  /** The issue's own time of change when it was last read. */
  readAt?: Date;
  /** It has changed since. */
  stale?: true;
  /** Something is owed to its work or to the issue. */
  due?: true;
  /** When the director was last started for it. */
  startedAt?: Date;
  problem?: string;
  /** When a write that the tracker refused is tried again. */
  retryAt?: Date;
}

/** One project's watch of its tracker. */
export interface IntakeRecord {
  _id: string;
  cluster: string;
  projectId: string;
  /** The origin and the label that `cursor` is about. */
  source?: string;
  cursor?: Date;
  sweptAt?: Date;
  /** When the last look that worked began, and ended. */
  begunAt?: Date;
  syncedAt?: Date;
  problem?: { message: string; since: Date };
  /** The time of each request of the last hour that wrote to an issue, or led up to that. */
  spent?: number[];
  /** The same for the projects whose requests count against one limit. */
  spender?: string;
  lease?: { holder: string; until: Date };
}
