import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { MongoClient } from 'mongodb';
import type { Stack } from '../harness';
import type { Workload } from './workload';

const endsAClaim = [
  'completed',
  'submitted',
  'closed',
  'handed_off',
  'interrupted',
  'postponed',
  'failed',
  'lease_expired',
];

/** The promises that were broken, as read from the origin, the tasks' histories and the workload's own notes. */
export async function brokenPromises({ project, acknowledged }: Workload): Promise<string[]> {
  const { steward, origin } = project;
  const faults = (await project.untestedTips()).map((tip) => `untested tip: ${tip}`);
  const all = await steward.listTasks();
  // Recovery may ask once about each task.
  const mayAsk = new Set(all.map(({ id }) => `recovery/${id}`));
  const tasks = all.filter(({ fixes, key = '' }) => !fixes && !mayAsk.delete(key));
  const trailers = (await origin.git('log', '--format=%(trailers:key=Steward-Task,valueonly)', 'main')).split(
    '\n',
  );
  const files = await project.files();
  if (tasks.length !== acknowledged.tasks.length)
    faults.push(`${tasks.length} tasks for ${acknowledged.tasks.length} acknowledged`);

  for (const id of acknowledged.tasks) {
    const task = tasks.find((it) => it.id === id);
    const history = task ? await steward.getTaskHistory(id) : [];
    const actions = history.map(({ action }) => action);
    const landings = [
      trailers.filter((it) => it === id).length,
      actions.filter((it) => it === 'merged').length,
    ];
    if (landings.join() !== '1,1')
      faults.push(`not landed once: ${id} has ${landings[0]} commits, after ${actions.join(', ')}`);

    // A task is reopened after its second loss. It may be lost a third time, but not a fourth.
    if (history.filter(({ action, detail }) => action === 'reopened' && !detail).length > 1)
      faults.push(`lost too often: ${id}, after ${actions.join(', ')}`);

    const turns = actions.filter((action) => action === 'claimed' || endsAClaim.includes(action));
    const claims = acknowledged.claims.filter((claim) => claim.id === id);
    // An outside agent keeps its claim to the end, so it must be the last.
    if (
      turns.join().includes('claimed,claimed') ||
      claims.some(({ fence }) => fence !== task?.fence) ||
      claims.length > 1
    ) {
      faults.push(`two holders: ${id}, after ${actions.join(', ')}`);
      continue;
    }
    const isLastHolders = claims[0]
      ? files.includes(`${id}-${claims[0].agent}`)
      : files.includes(id) && (await project.read(id)).includes(`/${id}-${task?.fence}`);
    if (!isLastHolders) faults.push(`the target lacks the last holder's work: ${id}`);
  }
  return faults;
}

/** What is still there, though all work is done. */
export async function leaks(stack: Stack, { project }: Workload): Promise<string[]> {
  const { steward, origin } = project;
  const runners = Object.keys(stack.processes).filter((name) => /^(runner|all)/.test(name));
  const inRunners = (...path: string[]) =>
    Promise.all(runners.map((name) => readdir(join(stack.dataDir(name), 'runner', ...path)).catch(() => [])));
  const { entries, gates } = await steward.getQueue();
  const found = {
    task: (await steward.listTasks()).filter(({ status }) => status !== 'closed').map(({ id }) => id),
    session: (await steward.listSessions()).filter(({ status }) => status !== 'ended').map(({ id }) => id),
    lock: (await steward.listLocks()).map(({ path }) => path),
    'queue entry': [...entries.map(({ taskId }) => taskId), ...gates.map(({ id }) => id)],
    branch: [
      ...(await steward.listBranches()).map(({ name }) => name),
      ...(await origin.git('branch', '--format=%(refname:short)'))
        .split('\n')
        .filter((name) => name !== 'main'),
    ],
    worktree: (await inRunners('sessions', 'default')).flat(),
    process: await processesUnder(join(stack.dir, 'data')),
    workflow: await openWorkflows(stack),
    'unpublished event': await unpublished(stack),
  };
  return Object.entries(found).flatMap(([kind, names]) => names.map((name) => `${kind}: ${name}`));
}

/** Agents and gates have a TMPDIR on their runner's disk. */
async function processesUnder(folder: string): Promise<string[]> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const environments = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '')),
  );
  return pids.filter((_, index) => environments[index]!.includes(`TMPDIR=${folder}`));
}

async function openWorkflows({ servers }: Stack): Promise<string[]> {
  const connection = await Connection.connect({ address: servers.env.STEWARD_TEMPORAL_ADDRESS });
  const ids: string[] = [];
  const query = 'ExecutionStatus = "Running" AND WorkflowType IN ("session", "gate")';
  for await (const { workflowId } of new Client({ connection }).workflow.list({ query }))
    ids.push(workflowId);
  await connection.close();
  return ids;
}

async function unpublished({ servers }: Stack): Promise<string[]> {
  const client = new MongoClient(servers.env.STEWARD_MONGODB_URL);
  const databases = ['task', 'agent_registry', 'memory', 'git'].map((name) => client.db(`steward_${name}`));
  const collections = (await Promise.all(databases.map((db) => db.collections()))).flat();
  const types = await Promise.all(collections.map((it) => it.distinct('outbox.type')));
  await client.close();
  return types.flat().filter(Boolean);
}
