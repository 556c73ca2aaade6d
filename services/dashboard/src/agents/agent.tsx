import type { Agent } from '@steward/api/agent_registry/v1/agent';
import { useParams } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Question } from '../overview/attention';
import { Badge } from '../parts/badge';
import { Composer } from '../parts/composer';
import { TaskLinks, To } from '../parts/links';
import { Card, Facts, Loaded, Page } from '../parts/page';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';
import { AgentSettings, ManageAgent } from './manage';
import { Queued } from './queued';
import { Sessions } from './sessions';
import { isInteractive, kindOf, StartOrStop, stateOfAgent } from './switch';

function Locks({ project, taskId }: { project: string; taskId: string }) {
  const locks = useRead(api.locks.listLocks, { project, taskId, pageSize: 50 }).data?.locks ?? [];
  return <code className="text">{locks.map(({ path }) => `${path}\n`).join('')}</code>;
}

function AgentView({ agent }: { agent: Agent }) {
  const { name, projectId: project } = agent;
  const isRunning = Boolean(
    useRead(api.sessions.listSessions, { project, agent: name, running: true, pageSize: 1 }).data?.sessions
      .length,
  );
  const why = useRead(api.runs.explainAgent, { project, agent: name }, 5000).data;
  const seen = useRead(api.presence.listPresence, { project }).data?.agents.find((it) => it.agent === name);
  const questions =
    useRead(api.sessions.listPermissionRequests, { project }).data?.requests.filter(
      (it) => it.agent === name,
    ) ?? [];
  const usage = useRead(api.limits.getUsage, { project, agent: name }, 10_000).data?.total;
  const taskIds = [...new Set([...agent.taskIds, ...(seen?.taskIds ?? [])])];
  const start = () => api.sessions.startSession({ project, agent: name });

  return (
    <Page
      title={name}
      lead={
        <>
          <Badge state={stateOfAgent(agent, isRunning || taskIds.length > 0)} /> {kindOf(agent)}
        </>
      }
      actions={
        <>
          <StartOrStop agent={agent} isRunning={isRunning} />
          <ManageAgent agent={agent} />
        </>
      }
    >
      {questions.length > 0 && (
        <ul className="card items needs">
          {questions.map((request) => (
            <Question key={request.id} request={request} />
          ))}
        </ul>
      )}
      <div className="split">
        <Card title={isInteractive(agent) ? 'Chat' : 'Transcript'}>
          <Sessions agent={name} />
          {isInteractive(agent) && <Queued agent={name} />}
          {isInteractive(agent) && <Composer channel={`@${name}`} before={isRunning ? undefined : start} />}
        </Card>
        <Card title="Details">
          <p className="quiet reasons">{why?.reasons.join(' ')}</p>
          <Facts
            values={{
              Purpose: seen?.purpose,
              Seen: seen && <Time at={seen.lastActivityAt} />,
              Tasks: taskIds.length > 0 && <TaskLinks ids={taskIds} />,
              Locks:
                taskIds.length > 0 &&
                taskIds.map((taskId) => <Locks key={taskId} project={project} taskId={taskId} />),
              Provider: agent.provider,
              Model: agent.model,
              Pool: agent.pool,
              Spent:
                usage?.inputTokens &&
                `$${usage.costUsd.toFixed(2)}, ${(usage.inputTokens + usage.outputTokens).toLocaleString()} tokens`,
              Channel: <To path={['knowledge', 'channels', `@${name}`]}>@{name}</To>,
            }}
          />
        </Card>
      </div>
      <AgentSettings agent={agent} />
    </Page>
  );
}

export function AgentPage() {
  const query = useRead(api.agents.getAgent, { project: useProject(), agent: useParams().name });
  return <Loaded query={query}>{({ agent }) => agent && <AgentView agent={agent} />}</Loaded>;
}
