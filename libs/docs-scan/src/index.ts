export { ScanError, type DocsFinding, type DocsReport } from './report';
export { toSarif } from './sarif';
export { scanDocs, type ScanOptions } from './scan';
export { describeCoverage } from './summary';
