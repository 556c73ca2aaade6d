export { gate, gateTrial } from './gate/gate';
export type { GateActivities, GateInput, GateTimers, TrialCheck, TrialInput } from './gate/gate';
export { mergeQueue } from './merge/queue';
export type { QueueActivities, QueueInput } from './merge/queue';
export { attendedSession } from './session/attended';
export type { AttendedActivities, InteractiveInput } from './session/attended';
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
export { scheduledRun, stewardRun } from './stewards/run';
export type { RunActivities, ScheduleInput } from './stewards/run';
export type { RunEnding, RunInput, RunTimers } from './stewards/contract';
export type { RecoveryActivities, RunnerActivities, StuckTask } from './stewards/recovery';
