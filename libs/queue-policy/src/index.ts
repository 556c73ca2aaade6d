export { decide } from './decide';
export type { Decision, Ejection, GateStart, Landing, Wait } from './decision';
export { estimate } from './estimate';
export type { PolicyMemory } from './memory';
export { readStacks } from './stacks';
export type { Change, Gate, GateRef, Link, QueueState } from './state';
