import { api } from '../api/api';
import { SLOW_MS, useRead } from '../api/queries';
import { Action } from '../parts/action';
import { Badge } from '../parts/badge';
import { Commit, TaskLink } from '../parts/links';
import { Empty, Loaded } from '../parts/page';
import { Table } from '../parts/table';
import { Time } from '../parts/time';
import { useProject } from '../shell/project';
import { QueueFrame } from './frame';

export function Branches() {
  const project = useProject();
  return (
    <QueueFrame>
      <div className="card">
        <Loaded query={useRead(api.projects.listBranches, { project }, SLOW_MS)}>
          {({ branches }) => (
            <Table
              rows={branches}
              keyOf={({ name }) => name}
              columns={{
                Branch: ({ name }) => <code>{name}</code>,
                Task: ({ taskId }) => taskId && <TaskLink id={taskId} />,
                State: ({ merged }) => <Badge state={merged ? 'merged' : 'not_merged'} />,
                Commit: ({ commit }) => <Commit id={commit} />,
                Committed: ({ committedAt }) => <Time at={committedAt} />,
                _Actions: ({ name }) => (
                  <Action
                    about={name}
                    danger
                    confirm="Work that has not landed stays with its task."
                    run={() => api.projects.deleteBranch({ project, name })}
                  >
                    Delete
                  </Action>
                ),
              }}
              sorts={{
                Branch: ({ name }) => name,
                Task: ({ taskId }) => taskId,
                State: ({ merged }) => merged,
                Committed: ({ committedAt }) => committedAt,
              }}
              empty={
                <Empty title="No task has a branch">
                  A worker’s branch is kept here until its work lands.
                </Empty>
              }
            />
          )}
        </Loaded>
      </div>
    </QueueFrame>
  );
}
