import { api } from '../api/api';
import { useRead } from '../api/queries';
import { labelOf } from '../parts/badge';
import { To } from '../parts/links';
import { useProject } from '../shell/project';
import { statuses } from '../tasks/tasks';
import { Attention } from './attention';
import { Recent } from './digest';
import { OverviewPage } from './page';

export function Overview() {
  const project = useProject();
  const counts = useRead(api.tasks.getTaskStats, { project }).data?.counts;
  return (
    <OverviewPage key={project}>
      <Attention />
      <div className="counts">
        {statuses.map((status) => (
          <To key={status} path={['tasks', 'list']} query={`?status=${status}`} className="card">
            <span className="headline">{counts?.[status]?.toLocaleString() ?? '–'}</span>
            <span className="quiet">{labelOf(status)}</span>
          </To>
        ))}
      </div>
      <Recent />
    </OverviewPage>
  );
}
