export { gate, gateTrial } from './gate/gate';
export type { GateActivities, GateInput, GateTimers, TrialCheck, TrialInput } from './gate/gate';
export { lockfileConflicts } from './merge/lockfiles';
export type { LockfileActivities, LockfilesInput, Regenerated } from './merge/lockfiles';
export { mergeQueue } from './merge/queue';
export type { QueueActivities, QueueInput } from './merge/queue';
export { interactiveSession } from './session/interactive';
export type { InteractiveActivities, InteractiveInput } from './session/interactive';
export { session } from './session/session';
export type {
  Declined,
  SessionActivities,
  SessionInput,
  SessionTimers,
  StillRunning,
} from './session/session';
export { memoryAudit, memorySynthesis } from './memory/upkeep';
export type { MemoryActivities, UpkeepTimers } from './memory/upkeep';
export { cleanupRun } from './stewards/cleanup';
export type { CleanupActivities, DecisionActivities, LedgerActivities } from './stewards/cleanup';
export { docsRun } from './stewards/docs';
export type { DocsActivities, ProseCheck, Submission } from './stewards/docs';
export { playbookRun } from './stewards/playbook';
export type { PlaybookActivities, StepActivities, StepFailure } from './stewards/playbook';
export { recoveryRun } from './stewards/recovery';
export type * from './stewards/recovery';
export { mergeRun, scheduledRun } from './stewards/run';
export type { RunActivities, RunChanged, RunInput, RunResult, ScheduleActivities } from './stewards/run';
export type { CloseActivities, OpenRequest, RunFailure, WorkspaceActivities } from './stewards/workspace';
