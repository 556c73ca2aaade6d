import { availableParallelism, cpus } from 'node:os';
import { sandboxProgram } from '../harness/sandbox';
import { cleanupSuite } from './cleanup';
import { conflictsSuite } from './conflicts';
import { dashboardSuite, reviewSuite } from './dashboard';
import { docsSuite } from './docs';
import { forgeSuite } from './forge';
import { gitSuite } from './git';
import { importSuite } from './import';
import { largeSuite } from './large';
import { latencySuite } from './latency';
import { sandboxSuite } from './sandbox';
import { localStackSuite } from './local-stack';
import { locksSuite } from './locks';
import type { Suite } from './measure';
import { memorySuite, recallSuite } from './memory';
import { badChangesSuite, busyGateSuite, goodChangesSuite, realSuiteSuite } from './queue';
import { recoverySuite } from './recovery';
import { rpcsSuite } from './rpcs';
import { agentsRateSuite } from './agents-rate';
import { agentsSuite, likeAgentsSuite } from './outside-agents';
import { similarSuite } from './similar';
import { tasksSuite } from './tasks';
import { runnersSuite, workersSuite } from './workers';

const suites: Record<string, Suite> = {
  tasks: tasksSuite,
  import: importSuite,
  latency: latencySuite,
  sandbox: sandboxSuite,
  rpcs: rpcsSuite,
  git: gitSuite,
  stack: localStackSuite,
  locks: locksSuite,
  similar: similarSuite,
  memory: memorySuite,
  recall: recallSuite,
  recovery: recoverySuite,
  docs: docsSuite,
  cleanup: cleanupSuite,
  dashboard: dashboardSuite,
  review: reviewSuite,
  queue: goodChangesSuite,
  'queue-failures': badChangesSuite,
  'queue-probes': realSuiteSuite,
  'queue-cpu': busyGateSuite,
  conflicts: conflictsSuite,
  'agents-rate': agentsRateSuite,
  agents: agentsSuite,
  'agents-like': likeAgentsSuite,
  workers: workersSuite,
  large: largeSuite,
  runners: runnersSuite,
  forge: forgeSuite,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites);
const unknown = chosen.find((name) => !Object.hasOwn(suites, name));
if (unknown) {
  console.error(`error: no suite is called "${unknown}". Use any of: ${Object.keys(suites).join(', ')}.`);
  process.exit(2);
}

if (!sandboxProgram)
  console.log('No sandbox can be made here, so these are not the numbers of the defaults.');
console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.versions.node}`);
for (const name of chosen) {
  console.log(`\n## ${name}\n\n| Measure | Steward | Baseline | Result | Target |\n|---|---|---|---|---|`);
  for await (const { measure, steward, baseline, result, target } of suites[name]!()) {
    const verdict = target ? `${target.text}${target.met ? '' : ': MISSED'}` : '';
    console.log(`| ${[measure, steward, baseline, result, verdict].join(' | ')} |`);
    if (target?.met === false) process.exitCode = 1;
  }
}
