export { surveyGate, type Gate, type GateSettings } from './gate/survey';
export { judge, needsContent } from './judge';
export type { FileEdit, Reason } from './model';
