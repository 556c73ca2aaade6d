export { inheritedEnvironment } from './environment';
export { freePort, isPortFree } from './ports';
export { createMasker } from './output/mask';
export { usefulPart } from './output/useful-part';
export { cachedPath, cacheFolder, copiesOf, onPath, programCache } from './programs';
export { runCommand, type CommandOptions, type CommandResult } from './run-command';
export { findSandbox } from './sandbox/find';
export { enforcedLimits } from './sandbox/limits';
export {
  allowsHost,
  ANY_HOST,
  describeRefusal,
  formatHost,
  isLoopback,
  parseHost,
} from './sandbox/network/hosts';
export { whyUnreachable } from './sandbox/network/probe';
export { filesNamedBy, installationOf, programsNamedBy, wordsOf } from './sandbox/programs';
export { isWithin, SandboxError, type Sandbox } from './sandbox/view';
export { isInUse, startProcess, type ProcessOptions, type StartedProcess } from './start-process';
export { endProcess, identify, isRunning, type ProcessIdentity } from './tree/identity';
export { endRecordedProcesses } from './tree/records';
export { runTool, shellQuote } from './tools/run-tool';
