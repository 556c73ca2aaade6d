import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Badge } from '../parts/badge';
import { TaskLink, TaskLinks, To } from '../parts/links';
import { Card, Empty, Loaded } from '../parts/page';
import { PagedTable, Table } from '../parts/table';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';
import { AddAgent } from './form';
import { EditAgent } from './manage';
import { AgentsPage } from './section';
import { kindOf, StartOrStop, stateOfAgent } from './switch';

export function Agents() {
  const project = useProject();
  const query = useRead(api.agents.listAgents, { project });
  const presence = useRead(api.presence.listPresence, { project }).data?.agents ?? [];
  const sessions = useRead(api.sessions.listSessions, { project, running: true }).data?.sessions ?? [];
  const rows = (query.data?.agents ?? [])
    .filter(({ role, provider }) => role !== 'steward' || provider)
    .map((agent) => {
      const seen = presence.find((it) => it.agent === agent.name);
      const taskIds = [...new Set([...agent.taskIds, ...(seen?.taskIds ?? [])])];
      return { agent, seen, taskIds, isRunning: sessions.some((it) => it.agent === agent.name) };
    });

  return (
    <AgentsPage
      lead={query.data && `Sessions running: ${sessions.length}`}
      actions={
        <>
          <AddAgent role="director" />
          <AddAgent role="worker" primary />
        </>
      }
    >
      <div className="card">
        <Loaded query={query}>
          {() => (
            <Table
              rows={rows}
              keyOf={({ agent }) => agent.id}
              columns={{
                Agent: ({ agent }) => (
                  <>
                    <To path={['agents', agent.name]} className="title">
                      {agent.name}
                    </To>
                    <p className="quiet">
                      {[kindOf(agent), agent.provider, agent.model].filter(Boolean).join(' · ')}
                    </p>
                  </>
                ),
                State: ({ agent, isRunning, taskIds }) => (
                  <Badge state={stateOfAgent(agent, isRunning || taskIds.length > 0)} />
                ),
                Doing: ({ agent, seen, taskIds }) => (
                  <>
                    <TaskLinks ids={taskIds} />{' '}
                    <p className="quiet clamp">{(!agent.stopped && agent.hold) || seen?.purpose}</p>
                  </>
                ),
                Seen: ({ seen }) => <Time at={seen?.lastActivityAt} />,
                _Actions: ({ agent, isRunning }) => (
                  <div className="row end">
                    <StartOrStop agent={agent} isRunning={isRunning} />
                    <EditAgent agent={agent} />
                  </div>
                ),
              }}
              name="agents"
              sorts={{
                Agent: ({ agent }) => agent.name,
                State: ({ agent, isRunning, taskIds }) =>
                  stateOfAgent(agent, isRunning || taskIds.length > 0),
                Seen: ({ seen }) => seen?.lastActivityAt,
              }}
              empty={<Empty title="No agents yet">Add a worker, or let your own agent join over MCP.</Empty>}
            />
          )}
        </Loaded>
      </div>
      <Card title="Locks held">
        <PagedTable
          name="locks"
          method={api.locks.listLocks}
          request={{ project }}
          rowsOf={({ locks }) => locks}
          sorts={{ Path: ({ path }) => path, Agent: ({ agent }) => agent, Since: (it) => it.acquiredAt }}
          keyOf={({ path, taskId }) => path + taskId}
          columns={{
            Path: ({ path }) => <code>{path}</code>,
            Agent: ({ agent }) => <To path={['agents', agent]}>{agent}</To>,
            Task: ({ taskId, taskTitle }) => <TaskLink id={taskId} title={taskTitle} />,
            Since: ({ acquiredAt }) => <Time at={acquiredAt} />,
          }}
          empty={
            <Empty title="No file is locked">
              Agents lock what they are about to edit, until their task ends.
            </Empty>
          }
        />
      </Card>
    </AgentsPage>
  );
}
