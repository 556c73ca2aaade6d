import type { FindProject } from '../projects';
import { gauge, isMeasured, type Instrument, type Labels, type Reading } from './metrics';

interface Scope {
  cluster: string;
  projectId: string;
}

/** Metrics that are labelled with a project's name, where the records hold its id. */
export interface ProjectMetrics {
  record(instrument: Instrument, scope: Scope, value: number, labels?: Labels): void;
  gauge(name: string, description: string, read: () => Promise<[Scope, number, Labels?][]>): void;
}

export function projectMetrics(findProject: FindProject): ProjectMetrics {
  async function labelsOf({ cluster, projectId }: Scope, more?: Labels): Promise<Labels> {
    const project = await findProject(cluster, projectId).catch(() => undefined);
    // Prometheus set-ups commonly use `cluster` for the Kubernetes cluster.
    return { steward_cluster: cluster, project: project?.name ?? projectId, ...more };
  }

  return {
    record(instrument, scope, value, more) {
      if (isMeasured()) void labelsOf(scope, more).then((labels) => instrument(value, labels));
    },
    gauge(name, description, read) {
      gauge(name, description, async () =>
        Promise.all(
          (await read()).map(async ([scope, value, more]): Promise<Reading> => [
            value,
            await labelsOf(scope, more),
          ]),
        ),
      );
    },
  };
}
