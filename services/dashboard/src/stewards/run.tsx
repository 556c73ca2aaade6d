import type { Run } from '@steward/api/agent_registry/v1/run';
import { useParams } from 'react-router';
import { Transcript } from '../agents/transcript';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action } from '../parts/action';
import { Badge, labelOf, toneOf } from '../parts/badge';
import { useDraftText } from '../parts/draft';
import { Linked, TaskLink, To } from '../parts/links';
import { Outside, withoutColours } from '../parts/markdown';
import { Card, Loaded, Page } from '../parts/page';
import { Table } from '../parts/table';
import { duration, Time, took } from '../parts/time';
import { useMayAct } from '../shell/visitor';
import { RunTasks } from '../tasks/of-run';
import { causeOf } from './runs';

function Question({ id, step, question }: { id: string; step: number; question: string }) {
  const [note, setNote] = useDraftText(`run/${id}/${step}`);
  const answer = (word: string) => () =>
    api.runs.answerRun({ id, step, answer: word, note }).then(() => setNote(''));
  return (
    <>
      <p className="text">{question}</p>
      {useMayAct() && (
        <div className="row">
          <input
            className="grow"
            aria-label="Note"
            placeholder="A note, if you like"
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
          <Action primary run={answer('yes')}>
            Yes
          </Action>
          <Action run={answer('no')}>No</Action>
        </div>
      )}
    </>
  );
}

function RunView({ run }: { run: Run }) {
  const { id, agent, status, summary, steps, findings, sessionId, temporalUrl } = run;
  const session = useRead(api.sessions.getSession, sessionId ? { id: sessionId } : undefined).data?.session;
  return (
    <Page
      title={`Run ${id}`}
      lead={
        <>
          <Badge state={status} /> {agent && <To path={['stewards', agent]}>{agent}</To>}
          <span>
            {causeOf(run)} · <Time at={run.createdAt} />{' '}
            {run.endedAt && `· took ${took(run, run.endedAt) ?? 'no time'}`}
          </span>
        </>
      }
      actions={
        <>
          {temporalUrl && <Outside href={temporalUrl}>Open in Temporal</Outside>}
          {!run.endedAt && <Action run={() => api.runs.cancelRun({ id })}>Cancel the run</Action>}
          {['failed', 'cancelled'].includes(status) && (
            <Action primary run={() => api.runs.resumeRun({ id })}>
              Resume
            </Action>
          )}
        </>
      }
    >
      <p className="banner text" data-tone={toneOf(status)}>
        <Linked text={summary ?? `It is ${status}. Its report appears here when it ends.`} />
      </p>
      <RunTasks run={run} />
      {steps.length > 0 && (
        <Card title="Steps">
          <ol className="steps">
            {steps.map((step, index) => (
              <li key={index}>
                <div className="row">
                  <span className="grow title">{step.title}</span>
                  <span className="quiet">
                    {step.tries > 1 && `${step.tries} tries · `}
                    {step.answeredBy && `${step.answeredBy} answered ${step.exitCode ? 'no' : 'yes'}`}
                    {step.status === 'waiting' &&
                      step.waitUntil &&
                      `until ${step.waitUntil.toLocaleString()}`}
                    {step.durationMs !== undefined && duration(step.durationMs)}
                  </span>
                  <Badge state={step.status} tone={step.status === 'pending' ? 'calm' : undefined} />
                </div>
                {step.status === 'waiting' && step.question && !step.answeredBy && (
                  <Question id={id} step={index + 1} question={step.question} />
                )}
                {step.failure && <p className="problem">{step.failure}</p>}
                {step.output && <pre>{withoutColours(step.output)}</pre>}
              </li>
            ))}
          </ol>
        </Card>
      )}
      {findings.length > 0 && (
        <Card title="Findings">
          <Table
            rows={findings}
            keyOf={(_, index) => index}
            columns={{
              Kind: ({ kind }) => <span className="nowrap">{labelOf(kind)}</span>,
              Where: (it) =>
                it.file ? <code>{[it.file, it.line].filter(Boolean).join(':')}</code> : it.runner,
              Task: ({ taskId }) => taskId && <TaskLink id={taskId} />,
              Detail: ({ detail }) => (
                <span>
                  <Linked text={detail} />
                </span>
              ),
              Action: ({ action }) => (
                <span>
                  <Linked text={action} />
                </span>
              ),
            }}
            sorts={{
              Kind: ({ kind }) => kind,
              Where: ({ file, line = 0, runner }) => (file ? `${file}:${line}` : runner),
              Task: ({ taskId }) => taskId,
              Action: ({ action }) => action,
            }}
            empty={null}
          />
        </Card>
      )}
      {session && (
        <Card title="Transcript">
          <Transcript key={session.id} session={session} />
        </Card>
      )}
    </Page>
  );
}

export function RunPage() {
  return (
    <Loaded query={useRead(api.runs.getRun, { id: useParams().id })}>
      {({ run }) => run && <RunView run={run} />}
    </Loaded>
  );
}
