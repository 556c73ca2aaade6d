/** The project that a record belongs to. */
export interface Scope {
  cluster: string;
  projectId: string;
}

/** The scope alone, to use as a filter. */
export const scopeIn = ({ cluster, projectId }: Scope): Scope => ({ cluster, projectId });
