import type { Task } from '@steward/api/task/v1/task';
import { useParams } from 'react-router';
import { Sessions } from '../agents/sessions';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge, labelOf, toneOf } from '../parts/badge';
import { Segments } from '../parts/filters';
import { Commit, Linked, PullRequestLink, TaskLink, To } from '../parts/links';
import { Markdown } from '../parts/markdown';
import { Card, Empty, Facts, Loaded, Page } from '../parts/page';
import { Time } from '../parts/time';
import { TaskGates } from '../queue/runs';
import { TaskDiff } from '../review/change';
import { Rounds } from '../review/rounds';
import { useChoice } from '../shell/project';
import { TaskActions } from './actions';
import { Claim } from './claim';
import { Conflicts } from './conflicts';
import { Dependencies } from './dependencies';
import { ApprovalReasons, Fix, SecretHits } from './holds';
import { Messages } from './messages';
import { stateOf } from './tasks';
import { WhyBanner } from './why';

function History({ task: { id } }: { task: Task }) {
  return (
    <Loaded query={useRead(api.tasks.getTaskHistory, { id })}>
      {({ entries }) => (
        <ol className="timeline">
          {entries.map(({ at, by, action, detail }, index) => (
            <li key={index} data-tone={toneOf(action)}>
              <p>
                <strong>{labelOf(action)}</strong>{' '}
                <span className="quiet">
                  by {by} · <Time at={at} />
                </span>
              </p>
              {detail && (
                <p className="quiet text">
                  <Linked text={detail.replace(/\b([\da-f]{10})[\da-f]{30}\b/g, '$1')} />
                </p>
              )}
            </li>
          ))}
        </ol>
      )}
    </Loaded>
  );
}

function Handoffs({ task: { notes } }: { task: Task }) {
  if (notes.length === 0)
    return (
      <Empty title="No handoffs">An agent that gives this task up leaves a note here for the next.</Empty>
    );
  return (
    <ul className="items">
      {notes.map(({ at, by, message }, index) => (
        <li key={index}>
          <div className="grow">
            <p className="quiet">
              {by} · <Time at={at} />
            </p>
            <p className="text">{message}</p>
          </div>
        </li>
      ))}
    </ul>
  );
}

const parts = {
  history: History,
  handoffs: Handoffs,
  diff: TaskDiff,
  transcript: ({ task }: { task: Task }) => <Sessions taskId={task.id} />,
  gate_log: TaskGates,
};

function Details({ task }: { task: Task }) {
  const { assignee, planId, runId, fixes, commit, mergeCommit, traceId } = task;
  return (
    <Facts
      values={{
        Priority: task.priority,
        Assignee: assignee && <To path={['agents', assignee]}>{assignee}</To>,
        Reviewer: task.reviewer,
        Plan: planId && (
          <To path={['tasks', 'plans', planId]} className="id">
            {planId}
          </To>
        ),
        Run: runId && (
          <To path={['stewards', 'runs', runId]} className="id">
            {runId}
          </To>
        ),
        Fixes: fixes && <TaskLink id={fixes} />,
        'Last fix': task.fixId && <TaskLink id={task.fixId} />,
        Reverts: task.reverts && <TaskLink id={task.reverts} />,
        Revert: task.revertedBy && <TaskLink id={task.revertedBy} />,
        'Not before': task.notBefore?.toLocaleString(),
        Key: task.key,
        Tags: task.tags.join(', '),
        Files: task.files.length > 0 && <code className="text">{task.files.join('\n')}</code>,
        Branch: task.branch && <code>{task.branch}</code>,
        Target: task.target,
        Commit: commit && <Commit id={commit} />,
        Issue: task.issue && <PullRequestLink url={task.issue.url} />,
        'Pull request': task.pullRequestUrl && <PullRequestLink url={task.pullRequestUrl} />,
        'Landed as': mergeCommit && <Commit id={mergeCommit} />,
        Attempts: task.attempts,
        Created: (
          <>
            <Time at={task.createdAt} /> by {task.createdBy}
          </>
        ),
        'Trace id': traceId ? (
          <code>{traceId}</code>
        ) : (
          <span className="quiet">None, as traces are not exported</span>
        ),
      }}
    />
  );
}

export function TaskPage() {
  const { id = '' } = useParams();
  const [shown] = useChoice('show');
  const Part = Object.entries(parts).find(([name]) => name === shown)?.[1] ?? History;
  return (
    <Loaded query={useRead(api.tasks.getTask, { id })}>
      {({ task }) => {
        if (!task) return null;
        const failure = ['conflict', 'test_failed', 'rejected'].includes(stateOf(task)) && task.mergeDetail;
        const texts = Object.entries({
          Description: task.description,
          'Acceptance criteria': task.acceptance,
          Summary: task.summary,
        });
        return (
          <Page
            title={task.title}
            lead={
              <>
                <span className="id">{id}</span> <Badge state={stateOf(task)} />
              </>
            }
            actions={<TaskActions task={task} />}
          >
            <WhyBanner id={id} />
            {failure && (
              <p className="banner text" data-tone={toneOf(stateOf(task))}>
                <Linked text={failure} />
              </p>
            )}
            <div className="split">
              <div className="stack">
                <Fix task={task} />
                <Conflicts task={task} />
                <ApprovalReasons task={task} />
                <SecretHits task={task} />
                {texts.map(
                  ([title, text]) =>
                    text && (
                      <Card key={title} title={title}>
                        <Markdown text={text} />
                      </Card>
                    ),
                )}
                <Rounds task={task} />
                {task.commitMessage && (
                  <Card title="Commit message">
                    <pre>{task.commitMessage}</pre>
                  </Card>
                )}
                <Segments name="show" label="Part of the task" options={Object.keys(parts)} />
                <div className="card">
                  <Part task={task} />
                </div>
              </div>
              <div className="stack">
                <Messages task={task} />
                <Claim task={task} />
                <Card title="Details">
                  <Details task={task} />
                </Card>
                <Dependencies task={task} />
              </div>
            </div>
          </Page>
        );
      }}
    </Loaded>
  );
}
