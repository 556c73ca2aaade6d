export const statuses = ['open', 'in_progress', 'review', 'closed', 'deferred'] as const;

/** A change in one of these states waits in the queue, and can simply be taken out. */
const inLine = ['pending', 'testing', 'awaiting_approval', 'failed'] as const;
const inQueue = [...inLine, 'merging', 'awaiting_push'] as const;
const resolutions = ['merged', 'done', 'cancelled'] as const;
const stoppable = ['open', 'in_progress', ...inLine, 'ejected', 'deferred'] as const;

export type Status = (typeof statuses)[number];
export type Resolution = (typeof resolutions)[number];
export type MergeStatus = (typeof inQueue)[number] | 'merged' | 'conflict' | 'test_failed' | 'rejected';

/** A task's status, with `review` and `closed` told apart. An `ejected` change waits for its fix task. */
export const states = ['open', 'in_progress', ...inQueue, 'ejected', 'deferred', ...resolutions] as const;
export type State = (typeof states)[number];

/** Each may make the moves of those before it. */
const movers = ['agent', 'operator', 'steward'] as const;
export type Mover = (typeof movers)[number];

/** Every way in which a task's state can change. It starts as `open`. docs/concepts/tasks.md draws this table. */
export const moves = {
  claim: { by: 'agent', from: ['open'], to: 'in_progress' },
  release: { by: 'agent', from: ['in_progress'], to: 'open' },
  submit: { by: 'agent', from: ['open', 'in_progress', ...inLine, 'ejected'], to: 'pending' },
  finish: { by: 'agent', from: ['in_progress', 'ejected'], to: 'done' },

  approve: { by: 'operator', from: ['awaiting_approval'], to: 'pending' },
  retry: { by: 'operator', from: ['failed'], to: 'pending' },
  defer: { by: 'operator', from: stoppable, to: 'deferred' },
  cancel: { by: 'operator', from: stoppable, to: 'cancelled' },
  close: { by: 'operator', from: [...stoppable, 'cancelled'], to: 'done' },
  reopen: { by: 'operator', from: ['deferred', ...resolutions], to: 'open' },
  reopen_fix: { by: 'operator', from: ['deferred'], to: 'ejected' },

  test: { by: 'steward', from: ['pending'], to: 'testing' },
  ask_approval: { by: 'steward', from: ['pending', 'testing', 'failed'], to: 'awaiting_approval' },
  eject: { by: 'steward', from: [...inLine, 'ejected'], to: 'ejected' },
  begin_landing: { by: 'steward', from: ['pending', 'testing', 'failed', 'awaiting_push'], to: 'merging' },
  hold_push: { by: 'steward', from: ['merging'], to: 'awaiting_push' },
  land: { by: 'steward', from: ['merging', 'ejected'], to: 'merged' },
  requeue: { by: 'steward', from: inQueue, to: 'pending' },
  fail: { by: 'steward', from: ['pending'], to: 'failed' },
} as const satisfies Record<string, { by: Mover; from: readonly State[]; to: State }>;

export type Move = keyof typeof moves;

/** The fields of a task's record that hold its state. */
export interface Standing {
  status: Status;
  resolution?: Resolution;
  merge?: { status?: MergeStatus };
}

const isAmong = <T extends string>(list: readonly T[], value: string | undefined): value is T =>
  list.some((it) => it === value);

export function stateOf({ status, resolution = 'done', merge }: Standing): State {
  if (status === 'closed') return resolution;
  if (status !== 'review') return status;
  return isAmong(inQueue, merge?.status) ? merge.status : 'ejected';
}

export function allows(move: Move, state: State): boolean {
  return isAmong<State>(moves[move].from, state);
}

/** Says why a move cannot be made, if it cannot. */
export function obstacleTo(move: Move, state: State, mover: Mover): string | undefined {
  const { by } = moves[move];
  if (movers.indexOf(mover) < movers.indexOf(by)) return `the move "${move}" is not for an ${mover} to make`;
  return allows(move, state) ? undefined : `the move "${move}" cannot start from "${state}"`;
}

function fieldsOf(state: State): { status: Status; resolution?: Resolution; 'merge.status'?: MergeStatus } {
  if (isAmong(inQueue, state)) return { status: 'review', 'merge.status': state };
  if (isAmong(resolutions, state)) return { status: 'closed', resolution: state };
  return { status: state === 'ejected' ? 'review' : state };
}

/** Puts a record in a state. How its last try in the queue ended is kept, and a place in the queue is not. */
export function enter(task: Standing, state: State): void {
  const { status, resolution, 'merge.status': place } = fieldsOf(state);
  task.status = status;
  if (resolution) task.resolution = resolution;
  else delete task.resolution;
  if (task.merge && place) task.merge.status = place;
  else if (isAmong(inQueue, task.merge?.status)) delete task.merge.status;
}

/** A move as the parts of a MongoDB update, for a write that does not read its tasks first. */
export function asUpdate<M extends 'claim' | 'test' | 'requeue' | 'begin_landing'>(
  move: M,
  from: readonly (typeof moves)[M]['from'][number][] = moves[move].from,
) {
  return { filter: { $or: from.map(fieldsOf) }, set: fieldsOf(moves[move].to) };
}
