export { applyRows, type Applied } from './apply/apply';
export { recoverApply } from './apply/journal';
export { decide, listRows } from './ledger/decide';
export { isOpen, STATES, Table, type Problem, type Row } from './ledger/table';
export { findLocation, LEDGER, listFiles, type Location } from './project/listing';
export { CleanupError, describe, type CleanupFinding } from './report';
export { runTools, scanDeadCode, type CleanupReport, type ScanOptions } from './scan';
export { removeForeign } from './apply/foreign';
