import { runBundle } from './bundle';

const [, , first, second] = process.argv;

// A rescan takes less time than loading the gRPC client does, and no other command should pay for a scanner.
if (first === 'docs' && second === 'scan') runBundle('scan-program');
else if (first === 'cleanup' && second !== 'decide') runBundle('cleanup-program');
else if (first === 'upkeep') runBundle('upkeep-program');
else runBundle('cli-program');
