import { Navigate, Route, Routes } from 'react-router';
import { AgentPage } from '../agents/agent';
import { Agents } from '../agents/agents';
import { Roles } from '../agents/roles';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Integrations } from '../integrations/integrations';
import { ChannelPage } from '../knowledge/channels';
import { DocumentPage } from '../knowledge/document';
import { Documents } from '../knowledge/documents';
import { ErrorPage, Errors } from '../knowledge/errors';
import { Ledger } from '../knowledge/ledger';
import { Memories } from '../knowledge/memories';
import { Budgets } from '../limits/budgets';
import { Pools } from '../limits/pools';
import { Events } from '../overview/events';
import { Overview } from '../overview/overview';
import { Empty, Loaded, Page } from '../parts/page';
import { Branches } from '../queue/branches';
import { PlaybookPage } from '../playbooks/playbook';
import { Playbooks } from '../playbooks/playbooks';
import { GatePage, Gates } from '../queue/gates';
import { QueuePage } from '../queue/queue';
import { ReviewPage } from '../review/review';
import { FileSettings } from '../settings/file';
import { GeneralSettings } from '../settings/general';
import { ProjectSettings } from '../settings/project';
import { SecretSettings } from '../settings/secrets';
import { RunPage } from '../stewards/run';
import { StewardPage, Stewards } from '../stewards/stewards';
import { Board } from '../tasks/board';
import { TaskList } from '../tasks/list';
import { Issues } from '../tasks/issues';
import { PlanPage, Plans } from '../tasks/plans';
import { TaskPage } from '../tasks/task';
import { Frame } from './frame';
import { addressOf } from './project';
import { SignedIn } from './visitor';

const views = {
  '': <Navigate to="overview" replace />,
  overview: <Overview />,
  'overview/events': <Events />,
  tasks: <Board />,
  'tasks/list': <TaskList />,
  'tasks/issues': <Issues />,
  'tasks/plans': <Plans />,
  'tasks/plans/:id': <PlanPage />,
  'tasks/:id': <TaskPage />,
  'tasks/:id/review': <ReviewPage />,
  queue: <QueuePage />,
  'queue/gates': <Gates />,
  'queue/branches': <Branches />,
  'queue/:id': <GatePage />,
  agents: <Agents />,
  'agents/-/roles': <Roles />,
  'agents/-/budgets': <Budgets />,
  'agents/-/pools': <Pools />,
  'agents/:name': <AgentPage />,
  stewards: <Stewards />,
  'stewards/-/playbooks': <Playbooks />,
  'stewards/-/playbooks/:id': <PlaybookPage />,
  'stewards/runs/:id': <RunPage />,
  'stewards/:name': <StewardPage />,
  knowledge: <Memories />,
  'knowledge/documents': <Documents />,
  'knowledge/documents/:id': <DocumentPage />,
  'knowledge/ledger': <Ledger />,
  'knowledge/errors': <Errors />,
  'knowledge/errors/:id': <ErrorPage />,
  'knowledge/channels/:name?': <ChannelPage />,
  integrations: <Integrations />,
  settings: <GeneralSettings />,
  'settings/secrets': <SecretSettings />,
  'settings/file': <FileSettings />,
  'settings/project': <ProjectSettings />,
  '*': (
    <Page title="No such view">
      <Empty title="Nothing is at this address">Choose a section from the menu.</Empty>
    </Page>
  ),
};

function Projects() {
  const query = useRead(api.projects.listProjects, {});
  const [first] = query.data?.projects ?? [];
  if (!first) {
    return (
      <main className="gate">
        <Loaded query={query}>
          {() => (
            <Page title="Welcome">
              <Empty title="There is no project yet" command="steward init">
                Run this in a repository, and it appears here.
              </Empty>
            </Page>
          )}
        </Loaded>
      </main>
    );
  }
  return (
    <Routes>
      <Route path="/projects/:project" element={<Frame projects={query.data?.projects ?? []} />}>
        {Object.entries(views).map(([path, view]) => (
          <Route key={path} path={path} element={view} />
        ))}
      </Route>
      <Route path="*" element={<Navigate to={addressOf(first.name)} replace />} />
    </Routes>
  );
}

export function App() {
  return (
    <SignedIn>
      <Projects />
    </SignedIn>
  );
}
