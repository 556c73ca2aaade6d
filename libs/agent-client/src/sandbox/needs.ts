/** The user as whom a program would run if there were no sandbox. */
export interface User {
  home: string;
  env: NodeJS.ProcessEnv;
  model?: string;
  /** A file of JSON or TOML. Undefined if it is missing or malformed, or if the agent could have written it. */
  read: (file: string) => unknown;
}

/** What a program needs of the user and of the network. */
export interface Needs {
  /** Where its model may be, as hosts or URLs. */
  api: string[];
  /** The other hosts, such as where it refreshes a token. */
  hosts: string[];
  /** Hosts that it tries, although it does not need them and no switch turns that off. */
  unreported?: string[];
  folders: Folder[];
  readable: (string | undefined)[];
  /** The user's settings, which may name files and programs. */
  settings: unknown[];
  /** Turns off what would only be refused. */
  env: NodeJS.ProcessEnv;
}

/** A folder of the user's, in whose place the program gets one that lasts as long as its process. */
export interface Folder {
  path: string;
  /** Is set to the folder's path. */
  variable?: string;
  /** Globs of what it has of the user's: files as copies, and folders read-only. */
  shown?: string[];
  /** Further files, by name. */
  written?: Record<string, string>;
  /** The subfolder that holds conversations. */
  kept?: string;
  login?: Login;
  readOnly?: boolean;
}

/** A JSON file with tokens that the program refreshes. */
export interface Login {
  file: string;
  /** The objects in the file's content that hold tokens, by names that stay the same. */
  entries(content: Record<string, unknown>): Record<string, unknown>;
  /** The fields of an entry that a refresh changes. */
  tokens: string[];
  /** The field, of an entry or else of the file, with a time that a refresh moves forward. */
  time: string;
  /** Names a folder for the file and for the lock that lets one process at a time refresh it. */
  sharedVariable?: string;
}
