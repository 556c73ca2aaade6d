/** The project that a record belongs to. */
export interface Scope {
  cluster: string;
  projectId: string;
}
