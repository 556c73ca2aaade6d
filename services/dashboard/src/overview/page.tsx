import type { ReactNode } from 'react';
import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Action } from '../parts/action';
import { Page, Tabs } from '../parts/page';
import { useAddress, useProject } from '../shell/project';

export function OverviewPage({ children }: { children: ReactNode }) {
  const [name, address] = [useProject(), useAddress()];
  const project = useRead(api.projects.getProject, { project: name }, SLOW_MS).data?.project;
  return (
    <Page
      title="Overview"
      lead={
        <span>
          {project?.name ?? name} lands on <code>{project?.target ?? '…'}</code>
        </span>
      }
      actions={
        project?.paused === false && (
          <Action run={() => api.projects.updateProject({ project: name, settings: { paused: true } })}>
            Pause dispatch
          </Action>
        )
      }
    >
      <Tabs
        label="Parts of the overview"
        tabs={{ Digest: address('overview'), Events: address('overview', 'events') }}
      />
      {children}
    </Page>
  );
}
