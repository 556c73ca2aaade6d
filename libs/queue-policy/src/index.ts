export { decide } from './decide';
export type { Decision, Ejection, GateStart, Landing, Wait } from './decision';
export { estimate } from './estimate';
export type { PolicyMemory, Suspicion } from './memory';
export { readStacks } from './stacks';
export { clueCauses } from './state';
export type { Change, Clue, Gate, GateRef, Link, QueueState } from './state';
