export const kinds = {
  'broken-link': 'A link or an image names a file that is not there.',
  'broken-anchor': 'A link names a heading or an anchor that its page does not have.',
  'broken-external-link': 'A web address is gone, or has moved for good.',
  'outdated-api': 'The docs name an export, a parameter or a source file that the code does not have.',
  'undocumented-api': 'A public export, or one of its parameters, has no documentation.',
  format: 'The Markdown, or a code block in it, is malformed.',
};

export interface DocsFinding {
  kind: keyof typeof kinds;
  /** Relative to the scanned folder. */
  file: string;
  line: number;
  /** The link as written, the name in the code, or the rule. */
  target: string;
  message: string;
  /** The link, or the line, as `--fix` would write it. */
  fix?: string;
}

/** Why something could not be judged. `docs/reference/docs-scan.md` explains each. */
export type UncheckedCode =
  | 'unknown-generator'
  | 'computed-config'
  | 'made-by-build'
  | 'template'
  | 'elsewhere'
  | 'no-answer'
  | 'unreadable'
  | 'fix-not-made'
  | 'format'
  | 'api';

export interface Doubt {
  code: UncheckedCode;
  reason: string;
}

/** Something that could not be judged. It is no finding. */
export interface Unchecked extends Doubt {
  file: string;
  line?: number;
  target?: string;
}

export type LeftOut = 'tests' | 'vendored' | 'generated';
export type LinkCounts = Record<'sound' | 'broken' | 'unchecked', number>;

export interface DocsReport {
  pages: number;
  /** Pages that are no docs of the project's own, and are not among `pages`. */
  leftOut: Record<LeftOut, number>;
  /** Those that stay in the repository, as they are after any fixes. */
  links: LinkCounts;
  findings: DocsFinding[];
  fixed: DocsFinding[];
  unchecked: Unchecked[];
}

/** Lines are counted from 1, and columns from 0. */
export interface Position {
  line: number;
  column: number;
}

export interface Edit extends Position {
  remove: string;
  insert: string;
}

/** A finding whose `file` is still relative to the repository. */
export interface Found extends DocsFinding {
  edit?: Edit;
}

/** The scan cannot be made as it was asked for. */
export class ScanError extends Error {}
