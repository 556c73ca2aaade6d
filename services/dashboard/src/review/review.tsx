import type { Task } from '@steward/api/task/v1/task';
import { useState } from 'react';
import { Navigate, useParams } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge } from '../parts/badge';
import { Segments } from '../parts/filters';
import { Commit, TaskLink } from '../parts/links';
import { Markdown } from '../parts/markdown';
import { Card, Loaded, Page } from '../parts/page';
import { TaskGates } from '../queue/runs';
import { useAddress, useChoice } from '../shell/project';
import { useMayAct } from '../shell/visitor';
import { ApprovalReasons } from '../tasks/holds';
import { stateOf } from '../tasks/tasks';
import { Change, useCurrent, useDiff } from './change';
import { useDrafts } from './drafts';
import { Rounds } from './rounds';
import { Verdict } from './verdict';

const inQueue = ['pending', 'testing', 'awaiting_approval', 'failed', 'merging', 'awaiting_push'];
const [WHOLE, SINCE] = ['whole_change', 'since_last_look'];

function Context({ root, current }: { root: Task; current: Task }) {
  const texts = {
    'Acceptance criteria': root.acceptance,
    Description: root.description,
    'The worker’s summary': current.summary,
  };
  return (
    <div className="stack review-context" role="region" aria-label="About the change" tabIndex={0}>
      <ApprovalReasons task={current} />
      {Object.entries(texts).map(
        ([title, text]) =>
          text && (
            <Card key={title} title={title}>
              <Markdown text={text} />
            </Card>
          ),
      )}
      <Rounds task={root} />
      <Card title="Gate log">
        <TaskGates task={root} />
      </Card>
    </div>
  );
}

function Review({ root }: { root: Task }) {
  const { id, reviews } = root;
  const known = useCurrent(root);
  const current = known ?? root;
  const newest = known && (root.mergeCommit ?? known.commit ?? '');
  // A verdict is on the commit that was read, so a newer one is shown only when the person asks for it.
  const [commit, setCommit] = useState(newest);
  if (!commit && newest !== undefined && newest !== commit) setCommit(newest);
  const hasLooked = reviews.some((it) => it.byPerson && (it.verdict === 'rejected' || it.commit !== commit));
  const sinceReview = useChoice('changes')[0] === SINCE && hasLooked;
  const query = useDiff({ id, sinceReview }, commit, commit !== undefined);
  const [drafts, mayAct] = [useDrafts(id), useMayAct()];
  const isQueued = current.status === 'review' && inQueue.includes(current.mergeStatus ?? '');
  const isOutdated = newest !== undefined && newest !== commit;
  const since = query.data?.since;

  return (
    <Page
      title={`Review: ${root.title}`}
      lead={
        <>
          <TaskLink id={id} /> <Badge state={stateOf(current)} />
          {current !== root && (
            <>
              {' '}
              in its fix <TaskLink id={current.id} />
            </>
          )}
        </>
      }
    >
      <div className="row review-bar">
        {hasLooked && <Segments name="changes" label="Changes to show" options={[WHOLE, SINCE]} />}
        <span className="grow quiet">
          {since && (
            <>
              <Commit id={since.commit} /> →{' '}
            </>
          )}
          {query.data?.commit && <Commit id={query.data.commit} />}
        </span>
        {isOutdated && <button onClick={() => setCommit(newest)}>It has a newer commit. Show it</button>}
        <Verdict
          id={id}
          current={current}
          commit={commit ?? ''}
          drafts={drafts}
          hidden={!isQueued || isOutdated || query.data?.commit !== commit}
        />
      </div>
      <div className="review">
        <Context root={root} current={current} />
        <div className="stack">
          {mayAct && root.status !== 'closed' && (
            <p className="quiet">
              To comment, click a line’s number. Or press <kbd>Tab</kbd> until you reach a file, choose a line
              with <kbd>↓</kbd> and <kbd>↑</kbd>, and press <kbd>Enter</kbd>.
            </p>
          )}
          <Loaded query={query}>
            {(diff) => (
              <Change diff={diff} drafts={mayAct && root.status !== 'closed' ? drafts : undefined} />
            )}
          </Loaded>
        </div>
      </div>
    </Page>
  );
}

export function ReviewPage() {
  const [{ id = '' }, address] = [useParams(), useAddress()];
  return (
    <Loaded query={useRead(api.tasks.getTask, { id })}>
      {({ task }) =>
        task?.fixes ? (
          <Navigate to={address('tasks', task.fixes, 'review')} replace />
        ) : (
          task && <Review key={id} root={task} />
        )
      }
    </Loaded>
  );
}
