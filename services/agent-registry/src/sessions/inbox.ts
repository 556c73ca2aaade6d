import type { Context } from '../context';
import type { Scope } from '../scope';

interface Notice {
  kind: 'escalation' | 'permission_request';
  /** Notices of one key are sent once. */
  key: string;
  content: string;
  permissionId?: string;
}

export async function tellPeople(
  { runtime }: Context,
  { cluster, projectId, taskId }: Scope & { taskId?: string },
  { key, ...notice }: Notice,
): Promise<void> {
  await runtime.peers(cluster).messages.sendMessage({
    ...notice,
    project: projectId,
    channel: 'inbox',
    taskId,
    requestId: key,
    ofState: true,
  });
}
