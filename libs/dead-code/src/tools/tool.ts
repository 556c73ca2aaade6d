export interface Claim {
  kind: 'file' | 'export' | 'dependency';
  /** Relative to the root, with '/'. For a dependency, its manifest. */
  path: string;
  symbol?: string;
  line?: number;
  /** From the tool's own output. */
  said: string;
  /** Why it may be in use after all. */
  doubt?: string;
}

export interface Project {
  root: string;
  files: string[];
  /** Its symbolic links. */
  links?: string[];
}

export interface Output {
  stdout: string;
  stderr: string;
  /** Where the tool ran. */
  cwd: string;
  /** The folder that `env` was given. */
  scratch: string;
}

/** One run of a tool, in one folder of the project. */
export interface Job {
  folder: string;
  command: string[];
  /** `scratch` is a folder outside the project, which is removed afterwards. */
  env?: (scratch: string) => Record<string, string>;
  /** The tool runs the project's own code, so it gets a sandbox that shows these paths besides the project. */
  sandboxed?: { readable: string[] };
  /** The tool would write in the project, so it runs in a copy. */
  inCopy?: boolean;
  /** Those with which the tool ends after a complete report. */
  exitCodes: number[];
  /** Paths are absolute or relative to `folder`. Throws if the output is not a report. */
  parse: (output: Output) => Claim[] | Promise<Claim[]>;
  /** The source files in which it has looked for unused definitions, from the root. */
  examined?: (output: Output) => string[];
}

export interface Tool {
  name: string;
  /** No jobs if the tool does not apply to the project. */
  plan: (project: Project) => Job[] | { absent: string };
}
