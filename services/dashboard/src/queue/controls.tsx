import type { Hold, PullRequest, QueueEntry } from '@steward/api/task/v1/queue';
import { useEffect, useState } from 'react';
import { api } from '../api/api';
import { Action } from '../parts/action';
import { Commit, PullRequestLink, TaskLinks, To } from '../parts/links';
import { useMayAct } from '../shell/visitor';

/** The commit of each change when this tab first offered to approve it. */
const offered = new Map<string, string>();

/** Approves the commit that is shown. One that has replaced another since then takes a second click. */
export function Approve({ entry: { taskId: id, commit } }: { entry: Pick<QueueEntry, 'taskId' | 'commit'> }) {
  const [known, accept] = useState(() => offered.get(id) ?? commit);
  useEffect(() => void offered.set(id, known), [id, known]);
  if (!useMayAct()) return null;
  return (
    <>
      <Commit id={commit} />
      {known === commit ? (
        <Action primary about={id} run={() => api.queue.approveTask({ id, commit })}>
          Approve
        </Action>
      ) : (
        <button onClick={() => accept(commit)}>It has a newer commit. Go on</button>
      )}
    </>
  );
}

export function StackedOn({ ids }: { ids: string[] }) {
  if (ids.length === 0) return null;
  return (
    <p className="quiet">
      Stacked on <TaskLinks ids={ids} most={4} />
    </p>
  );
}

export function HoldText({ hold: { detail, gateId } }: { hold: Hold }) {
  return (
    <span className="text">
      {detail} {gateId && <To path={['queue', gateId]}>See the log</To>}
    </span>
  );
}

export function PullRequestText({ pull: { url, waitsFor, taskIds } }: { pull: PullRequest }) {
  return (
    <span className="text">
      <PullRequestLink url={url} /> waits for {waitsFor}. <TaskLinks ids={taskIds} most={4} />
    </span>
  );
}
