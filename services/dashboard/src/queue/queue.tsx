import type { Queue, QueueEntry } from '@steward/api/task/v1/queue';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge, labelOf } from '../parts/badge';
import { Linked, PullRequestLink, TaskLink, To } from '../parts/links';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';
import { useWhy, WhyLine } from '../tasks/why';
import { Blame } from './blame';
import { Chain, Legend } from './chain';
import { Approve, HoldText, PullRequestText, StackedOn } from './controls';
import { FlakyTests } from './evidence';
import { QueueFrame } from './frame';
import { GateTable } from './gates';

const RECENT_GATES = 15;
const MOST_EXPLAINED = 100;
const isEjected = ({ mergeStatus }: QueueEntry) =>
  ['conflict', 'test_failed', 'rejected', 'failed'].includes(mergeStatus);

function Entries({ title, entries }: { title: string; entries: QueueEntry[] }) {
  const whyOf = useWhy(entries.slice(0, MOST_EXPLAINED).map(({ taskId }) => taskId));
  if (entries.length === 0) return null;
  return (
    <Card title={title}>
      <Table
        name={title.toLowerCase()}
        rows={entries}
        keyOf={({ taskId }) => taskId}
        columns={{
          Change: (entry) => (
            <>
              <TaskLink id={entry.taskId} title={entry.title} />
              <p className="quiet text">
                <span className="id">{entry.taskId}</span>{' '}
                {entry.pullRequestUrl && (
                  <>
                    <PullRequestLink url={entry.pullRequestUrl} />{' '}
                  </>
                )}
                {(isEjected(entry) || !whyOf(entry.taskId)) && (
                  <Linked text={entry.detail && `· ${entry.detail}`} />
                )}
              </p>
              <WhyLine why={whyOf(entry.taskId)} />
              <Blame entry={entry} />
              {entry.fixId && (
                <p className="quiet">
                  Its fix is <TaskLink id={entry.fixId} />
                </p>
              )}
              <StackedOn ids={entry.stackedOn} />
            </>
          ),
          State: ({ mergeStatus }) => <Badge state={mergeStatus} />,
          Submitted: ({ submittedAt }) => <Time at={submittedAt} />,
          _Actions: (entry) => (
            <div className="row end nowrap">
              {entry.mergeStatus === 'test_failed' ? (
                <To path={['tasks', entry.taskId]} query="?show=gate_log">
                  Log
                </To>
              ) : (
                <To path={['tasks', entry.taskId, 'review']}>Review</To>
              )}
              {entry.mergeStatus === 'awaiting_approval' && <Approve entry={entry} />}
            </div>
          ),
        }}
        sorts={{
          Change: (entry) => entry.title,
          State: ({ mergeStatus }) => mergeStatus,
          Submitted: ({ submittedAt }) => submittedAt,
        }}
        empty={null}
      />
    </Card>
  );
}

function QueueView({ queue: { entries, gates, holds, pullRequests } }: { queue: Queue }) {
  const project = useProject();
  const recent = useRead(api.queue.listGates, { project, pageSize: RECENT_GATES });
  const inLine = entries.filter(({ position }) => position !== undefined);
  const targets = [...new Set(inLine.map(({ target }) => target))];
  return (
    <QueueFrame>
      {holds.map((hold) => (
        <p key={hold.target + hold.kind} className="banner" data-tone="bad">
          <strong>{labelOf(hold.kind)}.</strong> <HoldText hold={hold} />
        </p>
      ))}
      {pullRequests
        .filter(({ kind }) => kind === 'batch')
        .map((pull) => (
          <p key={pull.url} className="banner" data-tone={pull.needsPerson ? 'warn' : 'busy'}>
            <strong>Pull request.</strong> <PullRequestText pull={pull} />
          </p>
        ))}
      <Entries
        title="Waiting"
        entries={entries.filter((it) => it.position === undefined && !isEjected(it))}
      />
      <Card
        title="In line"
        aside={
          inLine.length > 0 && (
            <>
              Each bar is a gate on the changes beside it: <Legend />
            </>
          )
        }
      >
        {targets.map((target) => (
          <Chain
            key={target}
            target={target}
            entries={inLine.filter((it) => it.target === target)}
            gates={[...gates, ...(recent.data?.gates ?? [])]}
          />
        ))}
        {targets.length === 0 && (
          <Empty title="Nothing is in line" command="steward submit my-branch">
            Finished tasks come here by themselves, and you can submit a branch.
          </Empty>
        )}
      </Card>
      <Entries title="Ejected" entries={entries.filter(isEjected)} />
      <FlakyTests />
      <Card title="Recent gates" aside={<To path={['queue', 'gates']}>See all</To>}>
        <Loaded query={recent}>{(data) => <GateTable gates={data.gates} />}</Loaded>
      </Card>
    </QueueFrame>
  );
}

export function QueuePage() {
  return (
    <Loaded query={useRead(api.queue.getQueue, { project: useProject() })}>
      {({ queue }) => queue && <QueueView queue={queue} />}
    </Loaded>
  );
}
