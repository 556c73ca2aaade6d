import type { Unlanded } from '@steward/api/internal/removal/v1/removal';
import { newEvent, purgeProject, removalEndpoint, type Endpoint } from '@steward/service';
import type { Context } from './context';
import type { Scope } from './scope';
import type { Store } from './store';

export function registryRemoval({ db, store, runtime }: Context): Endpoint {
  return removalEndpoint({
    listUnlanded: (scope) => listUnlanded(store, scope),
    async purge(scope) {
      await purgeProject(db, scope.projectId, [{ from: 'sessions', to: 'transcripts', by: 'sessionId' }]);
      store.activity.emit('write');
      // Sessions that are running ask for their orders, and learn that they are gone. They ask anyway, but later.
      void runtime.bus.publish(newEvent('stop_requested', scope)).catch(() => undefined);
    },
  });
}

async function listUnlanded(store: Store, scope: Scope): Promise<Unlanded[]> {
  const hasCommit = { commit: { $exists: true } };
  // A task's session is listed with its task, and a run's with its run.
  const sessions = store.sessions.find({
    $and: [scope, { kind: { $in: ['interactive', 'headless'] } }, { $or: [{ running: true }, hasCommit] }],
  });
  const runs = store.runs.find(
    {
      $and: [
        scope,
        { focus: { $nin: ['recovery', 'merge'] } },
        { $or: [{ status: { $in: ['running', 'waiting'] } }, { status: 'failed', ...hasCommit }] },
      ],
    },
    { projection: { agent: 1, status: 1, commit: 1 } },
  );
  return [
    ...(await sessions.toArray()).map(({ _id: id, agent, running, commit }) => ({
      work: { kind: 'session', id, detail: `${agent}'s session ${running ? 'is running' : 'left edits'}` },
      commit: running ? undefined : commit,
    })),
    ...(await runs.toArray()).map(({ _id: id, agent = 'a steward', status, commit }) => ({
      work: {
        kind: 'run',
        id,
        detail: `${agent}'s run ${status === 'failed' ? 'failed, and left edits' : `is ${status}`}`,
      },
      commit: status === 'failed' ? commit : undefined,
    })),
  ];
}
