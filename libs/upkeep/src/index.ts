export { auditDependencies } from './audit';
export type { Coverage } from './discover';
export { findCommittedSecrets } from './secrets';
export { stopTools } from './tools';
export { updateDependencies } from './update';
