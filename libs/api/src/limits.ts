const KiB = 1024;

/** The most that the services accept. Texts are counted in characters. */
export const limits = {
  messageBytes: 32 * KiB * KiB,
  title: 1000,
  description: 64 * KiB,
  /** Acceptance criteria, notes, summaries, reasons and commands. */
  note: 16 * KiB,
  name: 64,
  tags: 50,
  files: 1000,
  /** Among the paths of a request, or the locks of a task. Each choice in braces counts as one. */
  globs: 200,
  dependencies: 1000,
  importedTasks: 100_000,
  /** A file of tasks that is uploaded: the length of a part, and their number. */
  importPart: 256 * KiB,
  importParts: KiB,
  submittedBranches: 2000,
  watchedTasks: 100_000,
  comments: 100,
  /** Of one file in a diff. */
  patchBytes: 16 * KiB * KiB,
  pageSize: 1000,
  concurrentTasks: 1000,
} as const;
