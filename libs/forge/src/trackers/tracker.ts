/** As much of an issue as a list gives. */
export interface Heading {
  number: number;
  /** Moves with whatever happens to the issue, its comments included. */
  updatedAt: Date;
  isOpen: boolean;
  labels: string[];
  /** Its `digestOf`, from a tracker that does not say who edited a text, or when. */
  digest?: string;
}

export interface Act {
  /** Empty for somebody who is not known, such as a deleted user. */
  login: string;
  at: Date;
}

export interface Issue extends Omit<Heading, 'digest'> {
  url: string;
  title: string;
  body: string;
  created: Act;
  /** The last change of the title, and of the body. */
  renamed?: Act;
  edited?: Act;
  /** If not, only its author and those who may write can have edited it. */
  knowsEdits: boolean;
  /** Oldest first. Each put `label` on, or else reopened the issue. */
  events: { id: string; label?: string; act: Act }[];
  /** Oldest first, without Steward's own. The time of each is that of its last edit. */
  comments: { id: string; body: string; act: Act }[];
}

/** The issues of one repository, without its pull requests. Every call may throw `ForgeError`. */
export interface Tracker {
  /** Whether requests count against an hourly limit. */
  isMetered: boolean;
  /**
   * At least those that have changed since a time, which the last answer gave as `latest`. Without one, those whose
   * `digest` is worth having.
   */
  changed(since?: Date): Promise<{ headings: Heading[]; latest?: Date }>;
  /** At least the open ones with this label. */
  labelled(label: string): Promise<Heading[]>;
  /** The open issues, and here the open pull requests too. */
  everythingOpen(): Promise<(Heading & { title: string; url: string; isPull: boolean })[]>;
  /** Leaves out those that were deleted or transferred. */
  read(numbers: number[]): Promise<Issue[]>;
  /** `likely` are those of them who have done what mostly writers do. */
  writersAmong(logins: string[], likely?: string[]): Promise<string[]>;
  /** Makes Steward's one comment say this. */
  report(number: number, text: string): Promise<void>;
  setOpen(number: number, isOpen: boolean): Promise<void>;
}
