import type { Task } from '@steward/api/task/v1/task';
import type { ReactNode } from 'react';
import { api } from '../api/api';
import { useRead } from '../api/queries';
import { Action, Opener } from '../parts/action';
import { Page, Tabs } from '../parts/page';
import { useAddress, useProject } from '../shell/project';
import { ImportForm, PlanForm } from './bulk';
import { TaskForm } from './form';

export const statuses = ['open', 'in_progress', 'review', 'deferred', 'closed'];

/** The one word that says most of where a task is. */
export function stateOf({ status, resolution, mergeStatus, blockedBy }: Task): string {
  if (status === 'open' && blockedBy.length > 0) return 'blocked';
  return resolution ?? (status === 'review' ? mergeStatus : undefined) ?? status;
}

export function TasksPage({ children }: { children: ReactNode }) {
  const address = useAddress();
  const name = useProject();
  const { paused, issueLabel } =
    useRead(api.projects.listProjects, {}).data?.projects.find((it) => it.name === name || it.id === name) ??
    {};
  const actions = (
    <>
      <Action run={() => api.projects.updateProject({ project: name, settings: { paused: !paused } })}>
        {paused ? 'Resume dispatch' : 'Pause dispatch'}
      </Action>
      <Opener label="Import">{(close) => <ImportForm onClose={close} />}</Opener>
      <Opener label="New plan">{(close) => <PlanForm onClose={close} />}</Opener>
      <Opener label="New task" primary shortcut="n">
        {(close) => <TaskForm onClose={close} />}
      </Opener>
    </>
  );
  return (
    <Page title="Tasks" actions={actions}>
      {paused && (
        <p className="banner" data-tone="warn">
          Dispatch is paused, so no task is started.
        </p>
      )}
      <Tabs
        label="Views of the tasks"
        tabs={{
          Board: address('tasks'),
          List: address('tasks', 'list'),
          Plans: address('tasks', 'plans'),
          ...(issueLabel && { Issues: address('tasks', 'issues') }),
        }}
      />
      {children}
    </Page>
  );
}
