import { coalesce, removalEndpoint, type Endpoint } from '@steward/service';
import { ScheduleNotFoundError, type Client } from '@temporalio/client';
import { promptly, searchAttributes, withWorkflow, workflowId, type Feature } from '../host';
import { projectsOnDisk, removeFromDisk } from '../workspace';

/** Any one runner ends a removed project's schedules and workflows, which stops its sessions, runs and gates. */
export function runnerRemoval(temporal: Client): Endpoint {
  async function purge({ cluster, projectId }: { cluster: string; projectId: string }): Promise<void> {
    for await (const { scheduleId } of temporal.schedule.list()) {
      if (!scheduleId.startsWith(workflowId(cluster, 'schedule', projectId, ''))) continue;
      await promptly(temporal, () => temporal.schedule.getHandle(scheduleId).delete()).catch(
        (error: unknown) => {
          if (!(error instanceof ScheduleNotFoundError)) throw error;
        },
      );
    }
    const query = `${searchAttributes.projectId.name} = '${projectId}' AND ExecutionStatus = 'Running'`;
    for await (const open of temporal.workflow.list({ query }))
      await withWorkflow(temporal, open.workflowId, (it) => it.terminate('Its project was removed.'));
  }
  return removalEndpoint(
    { purge: (scope) => temporal.withDeadline(Date.now() + 60_000, () => purge(scope)) },
    'runner',
  );
}

/** Every runner clears its own disk, one that was off at the time too. */
export const removalFeature: Feature = (context) => {
  const { peers, runtime, cluster } = context;
  const sweep = coalesce(async () => {
    const known = new Set((await context.listProjects()).map(({ id }) => id));
    const unknown = (await projectsOnDisk(context)).filter((id) => !known.has(id));
    if (unknown.length === 0) return;
    // After a restore of an older backup a project may be unknown, and its worktrees all that is left of its work.
    const { projects } = await peers.mirror.listRemovedProjects({});
    for (const project of projects) if (unknown.includes(project.id)) await removeFromDisk(context, project);
  });
  // The sweep reports a failure.
  runtime.bus.listen(['project_removed'], (event) => {
    if (event.cluster === cluster) sweep().catch(() => undefined);
  });
  return { sweep };
};
