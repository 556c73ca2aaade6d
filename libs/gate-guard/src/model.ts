export interface Reason {
  code:
    | 'script_changed'
    | 'config_changed'
    | 'workflow_changed'
    | 'test_file_removed'
    | 'test_removed'
    | 'test_moved_away'
    | 'test_skipped'
    | 'test_cut_short'
    | 'test_emptied'
    | 'test_narrowed'
    | 'tests_silenced'
    | 'unparsable'
    | 'too_large';
  path: string;
  /** The test, script or setting. For `test_moved_away`, the new path. */
  name?: string;
}

/** A file as it is stored. `id` is equal for equal contents. `text` is unset if it was not needed, or is too large. */
export interface Version {
  id: string;
  text?: string;
}

/** A rename is a deletion and an addition. */
export interface FileEdit {
  path: string;
  before?: Version;
  after?: Version;
}

export interface Change {
  edits: FileEdit[];
  /** The folders that it creates. */
  newFolders: string[];
}

/** A test's code, without comments and layout. */
export interface Test {
  name: string;
  /** The names of the suites or classes around it. */
  suite: string;
  body: string;
  /** Its assertions that are reached and can fail. */
  checks: string[];
  /** The rows of its table of cases. */
  cases: string[];
  /** Its calls of the file's own functions that assert, and an empty text for whatever else may fail it. */
  calls: string[];
  /** Whatever may skip it or excuse its failure, its suites' and its file's included. */
  skips: string[];
  /** How many `return`s come before an assertion. */
  exits: number;
  /** It only brings in the tests of another file, whose name without its extension is `name`. */
  isLink?: boolean;
}

export interface TestFile {
  tests: Test[];
  /** What keeps other tests from running or failing, such as `.only`. */
  silencers: string[];
  /** Its functions that are no tests, each with whether it asserts. */
  helpers?: Map<string, boolean>;
}

/** What matters in a file, by name. The name is empty where the file counts as a whole. It throws on bad syntax. */
export type Reader = (text: string) => Record<string, unknown>;

export interface Setting {
  /** Matched against the end of a path. */
  files: RegExp;
  read: Reader;
  /** It counts only if the gate runs one of these programs. */
  tools?: string[];
  /** Whether a value's change matters. Any does, if this is unset. */
  weakens?: (before: unknown, after: unknown) => boolean;
  /** It bears on all tests, even from a new folder. */
  isGlobal?: boolean;
  /** Its lines are commands, which may start other tools. */
  hasCommands?: boolean;
}

export interface Ecosystem {
  /** Test runners, each with the files that it finds when it is given none. */
  runners: Record<string, RegExp>;
  /** The files that may hold tests. */
  testFiles: RegExp;
  /** Programs that a gate may name, and that `readTests` can read. */
  programs?: RegExp;
  /** Undefined if the text cannot be parsed. The gate leaves out the tests that have one of `marks`. */
  readTests: (text: string, path: string, marks: string[]) => TestFile | undefined;
  /** Whether a new file's tests are compiled, given the texts of the changed files. */
  isLinked?: (path: string, texts: string[]) => boolean;
  settings: Setting[];
}
