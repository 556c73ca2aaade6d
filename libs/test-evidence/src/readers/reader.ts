import type { Files } from '../files';
import type { FailedTest } from '../model';

/** A failed test whose file is still to be found. `scope` is as for `locate`. */
export type Sighting = (files: Files, scope: string) => FailedTest;

/** Where a reader puts what it finds. */
export interface Findings {
  /** A second sighting with the same key is of the same test. */
  test(key: string, sighting: Sighting): void;
  /** This line explains a failure, so the files in it are named. */
  explains(line: string): void;
  /** Something that is no test has failed. */
  other(line: string): void;
}

/** Is given each line without its colours, and knows one tool's output. */
export type Reader = (findings: Findings) => (line: string) => void;

export const SUITE = ' > ';
const LONGEST_MARKER = 80;

/** The longest part of a title that is surely written in the source as it is printed. */
export function markerOf(title: string): string {
  const parts = title.split(/[^\w ,.:()-]+/).map((part) => part.trim());
  return parts.reduce((a, b) => (b.length > a.length ? b : a)).slice(0, LONGEST_MARKER);
}

/** A path with spaces cannot be told from a path after a project's name. */
export function lastWords(text: string): string[] {
  const words = text.trim().split(' ').slice(-6);
  return words.map((_, index) => words.slice(index).join(' ').trim());
}
