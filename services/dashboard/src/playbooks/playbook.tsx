import type { Playbook } from '@steward/api/agent_registry/v1/playbook';
import { useNavigate, useParams } from 'react-router';
import { AddAgent } from '../agents/form';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Choice, Fold } from '../parts/choice';
import { Card, Empty, Loaded, Page } from '../parts/page';
import { Time } from '../parts/time';
import { useAddress, useChoice, useProject } from '../shell/project';
import { Steward } from '../stewards/steward';
import { PlaybookForm } from './form';
import { Steps } from './steps';

function PlaybookView({ newest }: { newest: Playbook }) {
  const [project, address, navigate] = [useProject(), useAddress(), useNavigate()];
  const [named, version] = [{ project, playbook: newest.id }, Number(useChoice('version')[0])];
  const earlier = useRead(api.playbooks.getPlaybook, version ? { ...named, version } : undefined, false);
  const stewards = useRead(api.agents.listAgents, { project, role: 'steward' }).data?.agents.filter(
    ({ playbookId }) => playbookId === newest.id,
  );
  const versions = Array.from({ length: newest.version }, (_, index) => String(newest.version - index));
  async function remove() {
    await api.playbooks.removePlaybook(named);
    await navigate(address('stewards', '-', 'playbooks'));
  }
  return (
    <Page
      title={newest.title}
      lead={
        <span>
          {newest.id} · version {newest.version} by {newest.createdBy} · <Time at={newest.createdAt} />
        </span>
      }
      actions={
        <>
          <Choice
            name="version"
            label="Version"
            options={[['', 'The newest version'], ...versions.map((it) => [it, `Version ${it}`])]}
          />
          <AddAgent
            role="steward"
            preset={{ playbookId: newest.id }}
            label="Give it to a new steward"
            primary={stewards?.length === 0}
          />
          <Opener label="Edit">{(close) => <PlaybookForm playbook={newest} onClose={close} />}</Opener>
          <Action
            about={newest.title}
            danger
            confirm="Its runs keep their reports. No steward may have it."
            run={remove}
          >
            Remove
          </Action>
        </>
      }
    >
      <Loaded query={version ? earlier : { data: { playbook: newest }, error: null }}>
        {({ playbook }) =>
          playbook && (
            <>
              <Card title="Steps">
                <Steps playbook={playbook} />
              </Card>
              <Fold title="Its Markdown">
                <p className="text source">{playbook.content}</p>
              </Fold>
            </>
          )
        }
      </Loaded>
      {stewards?.length === 0 && (
        <Empty title="No steward has it">It runs only as a steward’s playbook.</Empty>
      )}
      <div className="cards">
        {stewards?.map((agent) => (
          <Steward key={agent.id} agent={agent} />
        ))}
      </div>
    </Page>
  );
}

export function PlaybookPage() {
  const query = useRead(api.playbooks.getPlaybook, { project: useProject(), playbook: useParams().id });
  return <Loaded query={query}>{({ playbook }) => playbook && <PlaybookView newest={playbook} />}</Loaded>;
}
