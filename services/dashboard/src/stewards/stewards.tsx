import { useParams } from 'react-router';
import { AddAgent } from '../agents/form';
import { AgentSettings, ManageAgent } from '../agents/manage';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { To } from '../parts/links';
import { Card, Empty, Loaded, Page } from '../parts/page';
import { Steps } from '../playbooks/steps';
import { useProject } from '../shell/project';
import { FireEvent } from './event';
import { Runs } from './runs';
import { StewardsPage } from './section';
import { Steward } from './steward';

export function Stewards() {
  const query = useRead(api.agents.listAgents, { project: useProject(), role: 'steward' });
  return (
    <StewardsPage
      actions={
        <>
          <FireEvent />
          <AddAgent role="steward" primary />
        </>
      }
    >
      <Loaded query={query}>
        {({ agents }) =>
          agents.length > 0 ? (
            <div className="cards">
              {agents.map((agent) => (
                <Steward key={agent.id} agent={agent} />
              ))}
            </div>
          ) : (
            <Empty
              title="No stewards"
              command="steward agent register m-steward-1 --role steward --focus merge"
            >
              Without a merge steward, nothing lands.
            </Empty>
          )
        }
      </Loaded>
      <Runs />
    </StewardsPage>
  );
}

export function StewardPage() {
  const [project, { name = '' }] = [useProject(), useParams()];
  const query = useRead(api.agents.getAgent, { project, agent: name });
  const steward = query.data?.agent;
  const playbookId = steward?.playbookId;
  const playbook = useRead(
    api.playbooks.getPlaybook,
    playbookId ? { project, playbook: playbookId } : undefined,
    SLOW_MS,
  ).data?.playbook;
  return (
    <Page title={name} actions={steward && <ManageAgent agent={steward} />}>
      <Loaded query={query}>{({ agent }) => agent && <Steward agent={agent} />}</Loaded>
      {playbook && (
        <Card
          title={`Playbook: ${playbook.title}`}
          aside={<To path={['stewards', '-', 'playbooks', playbook.id]}>Version {playbook.version}</To>}
        >
          <Steps playbook={playbook} />
        </Card>
      )}
      <Runs agent={name} />
      {steward && <AgentSettings agent={steward} />}
    </Page>
  );
}
