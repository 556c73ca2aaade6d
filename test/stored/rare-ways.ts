import { join } from 'node:path';
import { ApplicationFailure, type WorkflowClient } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { root } from '../harness/programs';

const taskQueue = 'rare';
const run = { runId: 'run-1', attempt: 1, projectId: 'p-1', agent: 'c', focus: 'custom', dryRun: false };
const session = { sessionId: 's-1', projectId: 'p-1', taskId: 't-1', fence: 1, agent: 'w' };
const queue = { projectId: 'p-1', target: 'main' };
const timers = { heartbeatMs: 60_000, graceMs: 100 };

const fails = (type: string) => () => Promise.reject(ApplicationFailure.nonRetryable('It failed.', type));
/** An activity that gives these answers in turn, and then nothing. */
const inTurn =
  (...answers: unknown[]) =>
  () => {
    const answer = answers.shift();
    return Promise.resolve(typeof answer === 'function' ? answer() : answer);
  };

/** Takes the real workflows down the branches that a healthy stack cannot be led into, with scripted activities. */
export async function takeRareWays(
  client: WorkflowClient,
  server: { address: string; apiKey: string; tls: false },
) {
  const step = {
    index: 0,
    name: 'Step 1',
    kind: 'instruction',
    isConditional: false,
    retries: 0,
    timeoutMs: 1000,
  };
  const changes = ['t-1', 't-2'].map((taskId) => ({ taskId, commit: taskId, alone: false }));
  const declined = fails('declined');
  const plain =
    'settleSession submitChanges closeWorkspace reportRun waitForAgent finishRegeneration settleStuckTask';
  const activities = {
    ...Object.fromEntries(
      plain.split(' ').map((name) => [name, () => Promise.resolve({ status: 'completed' })]),
    ),
    runSession: inTurn(declined, undefined, ...Array(30).fill(declined)),
    listRemainingSteps: inTurn([step]),
    openWorkspace: inTurn(taskQueue, taskQueue, fails('busy')),
    runInstruction: inTurn(fails('agentHeld')),
    recoverTasks: inTurn({ stuck: [{ id: 't-1', ageMs: 1, wantsAgent: true }], isAgentFree: true }),
    checkRunners: inTurn([{ host: 'runner', taskQueue }]),
    removeStaleWorktrees: fails('runnerFault'),
    advanceQueue: inTurn(fails('unavailable'), null),
    listLockfileConflicts: inTurn({ base: 'base', changes }, { base: 'base', changes: [] }),
    regenerateLockfiles: inTurn({ merged: 'one' }, { problem: 'They conflict.' }, { merged: 'two' }),
    listMemoryProjects: inTurn(['p-1', 'p-2']),
    auditMemories: inTurn(fails('unavailable'), { checked: 1, flagged: 0 }),
  };
  const connection = await NativeConnection.connect(server);
  const workflowBundle = { codePath: join(root, 'dist/workflows.js') };
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowBundle,
    activities,
    identity: 'runner',
  });
  let count = 0;
  const start = (type: string, ...args: unknown[]) =>
    client.start(type, { taskQueue, workflowId: `rare/${++count}`, args });
  const ends = async (type: string, ...args: unknown[]) => (await start(type, ...args)).result();

  await worker.runUntil(async () => {
    await ends('session', session, timers);
    await ends('session', session, timers);
    await ends('playbookRun', run);
    await ends('recoveryRun', run);
    await ends('mergeQueue', { ...queue, idleMs: 1, historyLimit: 6 });
    await ends('lockfileConflicts', queue);
    await ends('memoryAudit', timers).catch(() => undefined);
  });
  await connection.close();
}
