import { createHash } from 'node:crypto';

export type Confidence = 'high' | 'medium' | 'low';

export interface Subject {
  kind: 'file' | 'export' | 'dependency' | 'asset';
  /** From the top of the repository. For a dependency, its manifest. */
  path: string;
  symbol?: string;
}

export interface CleanupFinding extends Subject {
  id: string;
  confidence: Confidence;
  /** Why it is unchecked, if its confidence is low. */
  reason?: Doubt;
  /** How many files import or name it. None of them uses it in a way that anything reaches. */
  importers: number;
  /** The top of its dead chain, if it is part of one. */
  root?: string;
  /** A live file that has taken its place. */
  twin?: string;
  evidence: string;
}

/** Why something is unchecked. */
export type Reason =
  | 'language'
  | 'unknown-entries'
  | 'unknown-loader'
  | 'computed-path'
  | 'named'
  | 'public'
  | 'by-hand'
  | 'reflection'
  | 'unparsed'
  | 'used-by-unchecked'
  | 'unsure';

export type Doubt = Exclude<Reason, 'language'>;

/** A `low` one makes its subject unchecked. */
export type Risk = ({ confidence: 'medium' } | { confidence: 'low'; reason: Doubt }) & {
  text: string;
  /** One of the project's own tools knows better, and its report removes the risk. */
  yields?: boolean;
};

/** A finding before its risks are weighed. */
export interface Suspect extends Subject {
  /** The dead files that would break without it. */
  users: string[];
  importers: number;
  root?: string;
  twin?: string;
  facts: string[];
  risks: Risk[];
}

/** What was asked for cannot be done, and nothing has changed. */
export class CleanupError extends Error {}

export function idOf({ path, symbol = '' }: Pick<Subject, 'path' | 'symbol'>): string {
  return `c-${createHash('sha256').update(`${path}\0${symbol}`).digest('hex').slice(0, 8)}`;
}

export function describe({ path, symbol }: Pick<Subject, 'path' | 'symbol'>): string {
  return symbol ? `${symbol} in ${path}` : path;
}

export function listed(names: string[], most = 3): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

export function toFinding({
  kind,
  path,
  symbol,
  importers,
  root,
  twin,
  facts,
  risks,
}: Suspect): CleanupFinding {
  const reason = risks.find((risk) => risk.confidence === 'low')?.reason;
  const confidence = reason ? 'low' : risks.length > 0 ? 'medium' : 'high';
  const evidence = [...facts, ...risks.map(({ text }) => `Risk: ${text}.`)].join(' ');
  return {
    id: idOf({ path, symbol }),
    kind,
    path,
    symbol,
    confidence,
    reason,
    importers,
    root,
    twin,
    evidence,
  };
}
