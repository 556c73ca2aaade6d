import type { Playbook } from '@steward/api/agent_registry/v1/playbook';
import { useNavigate } from 'react-router';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { To } from '../parts/links';
import { Card, Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { useAddress, useProject } from '../shell/project';
import { StewardsPage } from '../stewards/section';
import { PlaybookForm } from './form';

const needsAgent = ({ steps }: Playbook) => steps.some(({ kind }) => kind === 'instruction');
const stepsOf = (it: Playbook) => `${it.steps.length}${needsAgent(it) ? ', with an agent' : ''}`;

function BuiltIn({ added }: { added: Playbook[] }) {
  const [project, address, navigate] = [useProject(), useAddress(), useNavigate()];
  async function add({ content }: Playbook) {
    const { playbook } = await api.playbooks.createPlaybook({ project, content });
    await navigate(address('stewards', '-', 'playbooks', playbook?.id ?? ''));
  }
  return (
    <Card title="Built in">
      <Loaded query={useRead(api.playbooks.getBuiltInPlaybooks, {}, false)}>
        {({ playbooks }) => (
          <Table
            name="built-in"
            rows={playbooks}
            keyOf={({ id }) => id}
            columns={{
              Playbook: ({ title, content }) => (
                <details>
                  <summary className="title">{title}</summary>
                  <p className="text source">{content}</p>
                </details>
              ),
              Steps: stepsOf,
              _Actions: (it) =>
                added.some(({ title }) => title === it.title) ? (
                  <span className="quiet">Added</span>
                ) : (
                  <Action about={it.title} run={() => add(it)}>
                    Add
                  </Action>
                ),
            }}
            empty={null}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function Playbooks() {
  const project = useProject();
  const query = useRead(api.playbooks.listPlaybooks, { project }, 5000);
  const stewards = useRead(api.agents.listAgents, { project, role: 'steward' }).data?.agents ?? [];
  const usersOf = ({ id }: Playbook) =>
    stewards.flatMap((it) => (it.playbookId === id ? it.name : [])).join(', ');
  return (
    <StewardsPage
      actions={
        <Opener label="New playbook" primary>
          {(close) => <PlaybookForm onClose={close} />}
        </Opener>
      }
    >
      <div className="card">
        <Loaded query={query}>
          {({ playbooks }) => (
            <Table
              rows={playbooks}
              keyOf={({ id }) => id}
              columns={{
                Playbook: ({ id, title, tags }) => (
                  <>
                    <To path={['stewards', '-', 'playbooks', id]} className="title">
                      {title}
                    </To>
                    <p className="quiet">{tags.join(', ')}</p>
                  </>
                ),
                Steps: stepsOf,
                Stewards: usersOf,
                Version: ({ version }) => version,
                Changed: ({ createdAt }) => <Time at={createdAt} />,
              }}
              sorts={{
                Playbook: ({ title }) => title,
                Stewards: usersOf,
                Version: (it) => it.version,
                Changed: (it) => it.createdAt,
              }}
              empty={
                <Empty title="No playbooks">
                  A playbook is a list of steps in Markdown, which a custom steward carries out.
                </Empty>
              }
            />
          )}
        </Loaded>
      </div>
      {query.data && <BuiltIn added={query.data.playbooks} />}
    </StewardsPage>
  );
}
