export interface Limits {
  timeoutMs: number;
  retries: number;
  exitCodes: number[];
}

export interface Step extends Limits {
  title: string;
  kind: 'command' | 'instruction' | 'wait' | 'ask';
  command?: string;
  /** The step's Markdown, without its number. */
  instruction?: string;
  waitMs?: number;
  question?: string;
  /** In CEL. The step is skipped unless it holds. */
  condition?: string;
}

export interface Variable {
  name: string;
  defaultValue?: string;
}

export interface Remark {
  /** From 1. */
  line: number;
  message: string;
}

/** Collects what reading finds. A playbook with a problem cannot be stored. */
export interface Remarks {
  problems: Remark[];
  warnings: Remark[];
}

export function describeRemark({ line, message }: Remark): string {
  return `line ${line}: ${message}`;
}
