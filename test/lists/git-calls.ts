import { among, by, nameOf, named, recordsOf, type ListCall } from './model';
import { ledgerStates, type World } from './world';

export function gitCalls(world: World): Record<string, ListCall> {
  const { ours, sibling } = world;
  const { ofEach } = recordsOf(world);

  return {
    'ProjectService.listProjects': {
      records: () => ofEach(({ id, name }) => [{ _id: id, name }])().sort(by(nameOf)),
    },
    'ProjectService.listSecrets': {
      records: ofEach(({ id }) => [{ name: `OF_${id.replace(/\W/g, '_')}` }]),
      ...named,
    },
    'ProjectService.listBranches': {
      records: ofEach(({ queued }) => [{ _id: queued }]),
      ofItem: ({ taskId }) => taskId,
    },
    'ProjectService.listCleanupRows': {
      records: ofEach(({ cluster, name }) =>
        ledgerStates.map((state, n) => ({ _id: `${cluster}/${name}/${n}.js`, state })),
      ),
      filters: { states: [['proposed'], ['done', 'wont-fix']] },
      keeps: (row, { states }) => among(states, row.state),
      ofItem: ({ path }) => path,
    },

    'TreeService.listFiles': {
      records: ofEach(({ cluster, name }) =>
        ['.steward/backlog.md', 'a', `${cluster}-${name}`].map((_id) => ({ _id })),
      ),
      given: { projectId: ours.id },
      filters: { projectId: [sibling.id] },
      keeps: (file, { projectId }) => file.projectId === projectId,
      ofItem: (path) => path,
    },
  };
}
