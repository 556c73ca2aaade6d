import type { Project } from '@steward/api/git/v1/project';
import type { ReactNode } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action } from '../parts/action';
import { Loaded, Page, Tabs } from '../parts/page';
import { useAddress, useProject } from '../shell/project';
import { useMayAct } from '../shell/visitor';

export function SettingsPage({ children }: { children: (project: Project) => ReactNode }) {
  const [name, address, mayAct] = [useProject(), useAddress(), useMayAct()];
  const query = useRead(api.projects.getProject, { project: name });
  const paused = query.data?.project?.paused;
  const tabs = {
    General: address('settings'),
    Secrets: address('settings', 'secrets'),
    File: address('settings', 'file'),
    Project: address('settings', 'project'),
  };
  return (
    <Page
      title="Settings"
      lead={[paused && 'Dispatch is paused.', !mayAct && 'Changing these needs the operator role.']
        .filter(Boolean)
        .join(' ')}
      actions={
        paused !== undefined && (
          <Action run={() => api.projects.updateProject({ project: name, settings: { paused: !paused } })}>
            {paused ? 'Resume dispatch' : 'Pause dispatch'}
          </Action>
        )
      }
    >
      <Tabs label="Settings" tabs={tabs} />
      <div className="stack settings">
        <Loaded query={query}>{({ project }) => project && children(project)}</Loaded>
      </div>
    </Page>
  );
}
